"""Drawing bands, data and contours. Each study draws its own figures with these; `plots` offers them all to users."""
