"""Model-independent, calibrated reconstruction of the expansion history and the dark sector."""

from .cosmology.background import Background
from .cosmology.builtin import model
from .cosmology.models import Model
from .cosmology.priors import Normal, Uniform
from .data.loading import load
from .errors import FitWarning, InputError
from .execution import Runner
from .fitting.analysis import reconstruct
from .numerics.regression import GaussianProcess
from .probes.bao import BAO
from .probes.custom import Probe
from .probes.growth import Growth
from .probes.hubble import Hubble
from .probes.supernovae import Supernovae
from .results.band import Band
from .results.posterior import Posterior
from .studies.calibration import calibrate
from .studies.comparison import compare
from .studies.consistency import consistency
from .studies.events import events
from .studies.forecasts import forecast
from .studies.mocks import mock
from .studies.robustness import robustness
from .studies.scans import scan
from .studies.significance import significance
from .studies.surveys import survey
from .version import __version__

__all__ = [
    "BAO",
    "Background",
    "Band",
    "FitWarning",
    "GaussianProcess",
    "Growth",
    "Hubble",
    "InputError",
    "Model",
    "Normal",
    "Posterior",
    "Probe",
    "Runner",
    "Supernovae",
    "Uniform",
    "__version__",
    "calibrate",
    "compare",
    "consistency",
    "events",
    "forecast",
    "load",
    "mock",
    "model",
    "reconstruct",
    "robustness",
    "scan",
    "significance",
    "survey",
]
