"""Mathematics that knows nothing of cosmology."""
