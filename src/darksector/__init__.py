from .data.loading import load
from .data.sets import BAO, Hubble, Supernovae
from .engines.analysis import reconstruct
from .physics.models import Model, model
from .numerics.regression import GaussianProcess
from .posterior.posterior import Posterior
from .execution import Runner
from .studies.calibration import calibrate
from .studies.comparison import compare
