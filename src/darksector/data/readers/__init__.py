"""Users' files: bytes to cells (`tables`), cells to roles (`columns`), and roles to a data set (`assembly`)."""

COLUMNS = ("z", "value", "sigma", "z_hel")  # options by which a user names a column
MATRICES = ("cov", "total", "sys", "invcov")  # and a matrix
