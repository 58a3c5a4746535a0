"""The one currency: what every engine returns, the bands that follow from it, and its file format."""
