"""The two papers' procedures, with all that only they need. They run only when asked for by name."""
