"""Model-independent, calibrated reconstruction of the expansion history and the dark sector."""

from .data.loading import load
from .data.sets import BAO, Hubble, Supernovae
from .engines.analysis import reconstruct
from .errors import FitWarning, InputError
from .execution import Runner
from .numerics.regression import GaussianProcess
from .physics.background import Background
from .physics.models import Model, model
from .posterior.band import Band
from .posterior.posterior import Posterior
from .studies.calibration import calibrate
from .studies.comparison import compare
from .studies.consistency import consistency
from .studies.forecasts import survey
from .studies.mocks import mock
from .studies.scans import scan
from .studies.significance import significance
from .version import __version__

__all__ = [
    "BAO",
    "Background",
    "Band",
    "FitWarning",
    "GaussianProcess",
    "Hubble",
    "InputError",
    "Model",
    "Posterior",
    "Runner",
    "Supernovae",
    "__version__",
    "calibrate",
    "compare",
    "consistency",
    "load",
    "mock",
    "model",
    "reconstruct",
    "scan",
    "significance",
    "survey",
]
