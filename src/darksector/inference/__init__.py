"""From data and a hypothesis to a Posterior: the likelihood, the sampler, and an engine for each method."""
