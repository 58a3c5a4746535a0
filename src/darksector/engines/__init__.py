"""The engines: each takes data to a Posterior."""
