"""From what the user asks for to a fit: the configuration, the analyses that it stands for, and `fit`."""
