"""The expansion history and what follows from it, in NumPy alone. docs/notation.md fixes signs and units."""
