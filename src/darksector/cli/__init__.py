"""The command: argument parsing and printing, and nothing else."""
