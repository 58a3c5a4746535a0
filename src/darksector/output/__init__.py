"""The writers, one for each format, and the folder that a run fills. Each renders any study."""
