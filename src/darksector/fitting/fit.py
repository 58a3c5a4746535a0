"""One fit, of a model or of a free function."""

from concurrent.futures import Executor
from typing import Any

from ..data.loading import Sources
from ..errors import InputError, warn
from ..execution import Runner
from ..results.posterior import Posterior
from .configuration import Configuration
from .hypotheses import ModelLike


def fit(
    data: Sources, model: ModelLike, seed: int = 0, *, runner: Runner | Executor | None = None, **options: Any
) -> Posterior:
    """Fit one model or free function.

    Parameters
    ----------
    data : str, path, data set, or a list of those
        Bundled sets by name, files, or data sets.
    model : str or Model
        A name that `darksector models` lists, such as "cpl" or "gp:w_de", or a `Model`.
    seed : int
        The seed of every random step.
    runner : Runner or Executor, optional
        Where long work runs, and how it reports progress.
    **options
        Priors by the name of their parameter, each a number, a `Normal` or a `Uniform`; and settings, such as `draws`.

    Returns
    -------
    Posterior
        Its `sampling` has the evidence, and the chi^2 of the best fit. For a Gaussian process, the best fit is the peak
        of the posterior.

    Examples
    --------
    >>> posterior = ds.fit(["desi-dr2", "cmb", "union3"], "cpl", w0=ds.Uniform(-2, 0))
    >>> w0, error = posterior.estimates["w0"]
    """
    posterior = fitted(Configuration.to_fit(data, seed, options, model), runner)
    warn(posterior.warnings)
    return posterior


def reconstruct(
    data: Sources,
    method: str = "gp",
    recipe: str = "calibrated",
    seed: int = 0,
    *,
    runner: Runner | Executor | None = None,
    **options: Any,
) -> Posterior:
    """Reconstruct the expansion history, with no model of it.

    Parameters
    ----------
    data : str, path, data set, or a list of those
        Bundled sets by name, files, or data sets.
    method : {"gp", "nodes", "ann"}
        A Gaussian process, heights at nodes, or an ensemble of networks.
    recipe : {"calibrated", "dm-eos", "interaction"}
        The last two are the papers' own procedures, whose bands are not calibrated.
    seed : int
        The seed of every random step.
    runner : Runner or Executor, optional
        Where long work runs, and how it reports progress.
    **options
        Priors and assumptions by name, each a number, (value, sigma), a `Normal` or a `Uniform`; and the method's
        settings, such as `function`, `kernel` or `members`.

    Returns
    -------
    Posterior

    Examples
    --------
    >>> posterior = ds.reconstruct(["desi-dr2", "cmb", "union3"], function="w_de")
    >>> band = posterior.band("w_de", [0.5, 1.0])
    """
    configuration = Configuration.to_fit(data, seed, {"method": method, "recipe": recipe, **options})
    posterior = fitted(configuration, runner)
    warn(posterior.warnings)
    return posterior


def fitted(configuration: Configuration, runner: Runner | Executor | None) -> Posterior:
    """The posterior of the main analysis. Its warnings are left to the caller."""
    analysis = configuration.analysis
    if analysis.function and all(one.probe == "early" for one in configuration.data):
        raise InputError("The early universe alone says nothing of the history's shape. Add BAO, supernovae or cc.")
    return analysis.fit(configuration.data, configuration.seed, runner)
