"""What a result says of itself, in no particular format: sections of prose, typed tables, and figures."""
