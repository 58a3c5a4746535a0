"""Training wide one-layer networks with Adam, in JAX, at a cost that hardly depends on the number of data.

The network is f(t) = c + sum_j v_j act(w_j t + b_j). Its slope is found at a few Chebyshev points and
integrated to the data, which takes one sigmoid for each unit and point. The gradient is written by hand,
since it needs only those same sigmoids.
"""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from ...numerics.arrays import Array
from ...numerics.chebyshev import Basis

FIRST_RATE, LAST_RATE = 0.1, 1e-8
POINTS, MOST_POINTS = 12, 96
TOLERANCE = 3e-4  # of the shortcut, in units of the targets' standard deviation


def initial(width: int, rng: np.random.Generator) -> Array:
    """PyTorch's default start, as one vector: w, b and v of each unit, then c."""
    return rng.uniform(-1, 1, 3 * width + 1) / np.repeat([1, np.sqrt(width)], [2 * width, width + 1])


def _parts(weights: Any) -> tuple[Any, Any, Any, Any]:
    w, b, v = weights[:-1].reshape(3, -1)
    return w, b, v, weights[-1]


def evaluate(weights: Array, t: Array, sign: int) -> Array:
    """The network, plainly and in double precision. `sign` is 1 for Softplus and -1 for LogSigmoid."""
    w, b, v, c = _parts(weights.astype(float))
    argument = sign * (np.outer(t, w) + b)
    return c + sign * (np.maximum(argument, 0) + np.log1p(np.exp(-np.abs(argument)))) @ v


def _forward(weights: Any, nodes: Any, start: Any, integral: Any, sign: int) -> tuple[Any, Any, Any]:
    """The units' slopes at the nodes, their values at `start`, and the network at the nodes."""
    w, b, v, c = _parts(weights)
    slopes = 0.5 + 0.5 * jnp.tanh(sign / 2 * (nodes[:, None] * w + b))
    first = sign * jax.nn.softplus(sign * (start * w + b))
    return slopes, first, c + first @ v + integral @ (slopes @ (v * w))


@partial(jax.jit, static_argnames=("steps", "sign"), compiler_options={"xla_cpu_prefer_vector_width": 512})
def _train(starts: Any, targets: Any, tables: Any, decay: float, steps: int, sign: int) -> tuple[Any, Any]:
    nodes, start, integral, to_data = tables
    rate = optax.exponential_decay(FIRST_RATE, steps, LAST_RATE / FIRST_RATE)
    adam = optax.chain(optax.add_decayed_weights(decay), optax.adam(rate))
    forward = jax.vmap(partial(_forward, nodes=nodes, start=start, integral=integral, sign=sign))

    def backward(weights: Any, slopes: Any, first: Any, pull: Any) -> Any:
        w, _, v, _ = _parts(weights)
        by_w, by_b, by_v = jnp.stack([pull * nodes, pull, pull @ integral]) @ slopes
        return jnp.concatenate([v * by_w, v * by_b, w * by_v + first * pull.sum(), pull.sum()[None]])

    def step(_: int, state: Any) -> Any:
        weights, moments = state
        slopes, first, values = forward(weights)
        pull = jnp.clip(values @ to_data.T - targets, -1, 1) @ to_data / len(to_data)  # of the SmoothL1 loss
        update, moments = adam.update(jax.vmap(backward)(weights, slopes, first, pull), moments, weights)
        return weights + update, moments

    weights, _ = jax.lax.fori_loop(0, steps, step, (starts, adam.init(starts)))
    return weights, forward(weights)[2] @ to_data.T


def train(starts: Array, t: Array, targets: Array, decay: float, steps: int, sign: int) -> Array:
    """Train a network from each row of `starts` on the same row of `targets`, with the full batch.

    If the trained networks are too sharp for the points in use, training is repeated with twice as many.
    """
    points, probe = POINTS, np.argsort(t)[np.unique(np.linspace(0, len(t) - 1, 40).astype(int))]
    while True:
        basis = Basis((float(t.min()), float(t.max())), points)
        tables = basis.nodes, t.min(), basis.integrate(np.eye(points)).T, basis.matrix(t)
        inputs = jax.tree.map(partial(jnp.asarray, dtype=jnp.float32), (starts, targets, tables))
        with jax.default_matmul_precision("highest"):  # a GPU would otherwise round to 10 bits
            weights, fitted = map(np.asarray, _train(*inputs, decay, steps, sign))
        error = np.abs([evaluate(one, t[probe], sign) for one in weights] - fitted[:, probe]).max()
        if error < TOLERANCE or points >= MOST_POINTS:
            return weights
        points *= 2


def on_accelerator() -> bool:
    return jax.default_backend() != "cpu"
