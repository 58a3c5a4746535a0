"""Limits on input. Each is far above real use and is checked before memory is taken."""

MAX_REDSHIFT = 20.0  # of late-time data; radiation is 0.6% of H^2 here
MAX_ROWS = 5_000_000
MAX_BAO_ROWS = 5_000  # BAO are not compressed
MAX_MATRIX = 30_000  # rows of a dense covariance, 7.2 GB
MAX_GRID_POINTS = 8_000  # of the grid that checks a sharp model
MAX_DESIGN = 400_000_000  # those times the rows of a data set
MAX_PROCESS = 10_000  # points a Gaussian process handles without compression
MAX_COLUMNS = 1_000
MAX_TABLE_BYTES = 500_000_000  # after decompression
MAX_SAVED_BYTES = 4_000_000_000
MAX_GRID = 2_001
MAX_DRAWS = 200_000
MAX_VALUES = 50_000_000  # draws times redshifts in one call
MAX_MOCKS = 1_000_000
MAX_SCAN = 1_000
MAX_RUNS = 50  # in one plot
MAX_SEED = 2**63 - 1
