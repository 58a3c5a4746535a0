"""The sampler, which has two rungs. Neither knows any cosmology.

The first, `gaussian`, is for a posterior that is shown to be one near-Gaussian peak. It finds the peak by
Gauss-Newton, and samples about it by importance. The second, `smc`, is for every other posterior: tempered sequential
Monte Carlo, in independent replicas that must agree. `components` has both rungs for a Gaussian process.
"""
