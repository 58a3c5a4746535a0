"""Questions that take many fits: mocks, calibration, significance, consistency, scans and comparisons."""
