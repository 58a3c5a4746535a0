"""The papers' own procedures, and the reproduction of published results."""
