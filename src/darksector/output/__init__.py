"""A run's folder: its tables, figures, citations and report."""
