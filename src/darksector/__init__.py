"""Model-independent, calibrated reconstruction of the expansion history and the dark sector."""

from .cosmology.background import Background as Background
from .cosmology.builtin import model as model
from .cosmology.models import Model as Model
from .cosmology.priors import Normal as Normal
from .cosmology.priors import Uniform as Uniform
from .data.loading import load as load
from .errors import FitWarning as FitWarning
from .errors import InputError as InputError
from .execution import Runner as Runner
from .fitting.fit import fit as fit
from .fitting.fit import reconstruct as reconstruct
from .numerics.regression import GaussianProcess as GaussianProcess
from .probes.bao import BAO as BAO
from .probes.custom import Probe as Probe
from .probes.growth import Growth as Growth
from .probes.hubble import Hubble as Hubble
from .probes.supernovae import Supernovae as Supernovae
from .results.band import Band as Band
from .results.posterior import Posterior as Posterior
from .studies.calibration import calibrate as calibrate
from .studies.comparison import compare as compare
from .studies.consistency import consistency as consistency
from .studies.events import events as events
from .studies.forecasts import forecast as forecast
from .studies.mocks import mock as mock
from .studies.robustness import robustness as robustness
from .studies.scans import scan as scan
from .studies.significance import significance as significance
from .studies.surveys import survey as survey
from .version import __version__ as __version__

# The public names are the classes and functions above. Type checkers know them by their "as", and help() by this list.
vars()["__all__"] = ["__version__", *(name for name, value in vars().copy().items() if callable(value))]
