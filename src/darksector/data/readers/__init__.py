"""Users' files: `formats` makes a table, `columns` gives it roles, and `assembly` a data set."""

COLUMNS = ("z", "value", "sigma", "z_hel", "omega_m_fid")  # options by which a user names a column
MATRICES = ("cov", "total", "sys", "invcov")  # and a matrix
NUMBERS = ("r_d_fid", "scatter", "pecz")  # options that are numbers
