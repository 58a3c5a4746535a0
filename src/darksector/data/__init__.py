"""Measurements: the three kinds of data set, the bundled ones, and readers of users' files."""
