"""The sampler. It has two methods, or rungs, and climbs to the second where the first cannot be trusted.

The first, `gaussian`, is for a posterior that is shown to be one near-Gaussian peak. It finds the peak by
Gauss-Newton, and samples about it by importance. The second, `smc`, is for every other posterior: tempered sequential
Monte Carlo, in independent replicas that must agree. The particles of a replica are called its cloud, and `finishing`
turns the clouds into a precise sample. `components` has both methods for a Gaussian process.

Nothing here knows any cosmology.
"""
