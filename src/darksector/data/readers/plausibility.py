"""What was read must be possible for its probe. Wrong kinds, units and columns show themselves here."""

import numpy as np

from ...numerics.arrays import Array, RowError
from ...probes.base import DataSet

# The errors that real measurements have: in magnitudes for supernovae, else as fractions.
ERRORS = {"hubble": (0.004, 1.0), "sn": (0.001, 2.0), "bao": (0.0005, 0.1), "growth": (0.002, 1.5)}
IMPOSSIBLE = 0.2  # of the lowest of those


def plausible_errors(probe: str, value: Array) -> Array:
    """For each row, the lowest and the highest."""
    return np.outer(ERRORS[probe], np.ones(len(value)) if probe == "sn" else np.abs(value))


def check(data: DataSet) -> None:
    """Raise a RowError for the first row that no universe could give."""
    if (tiny := data.sigma < IMPOSSIBLE * plausible_errors(data.probe, data.value)[0]).any():
        row = int(np.argmax(tiny))
        cure = "If it is a placeholder, add ,cov=PATH or ,scatter=NUMBER" if data.probe == "sn" else "Check its unit"
        raise RowError(f"no such measurement has an error of {data.sigma[row]:.2g}. {cure}.", row)
    for form in data.forms() if data.probe != "hubble" else ():  # whose scale was checked, and whose errors are large
        gaps = form.value - form.usual
        excess = np.abs(gaps - (np.median(gaps) if form.has_free_offset else 0)) - 3 * form.sigma
        far = excess > (1.0 if form.has_free_offset else 0.5)
        if far.mean() > (0.2 if data.probe == "sn" else 0) or excess.max() > 10:  # supernovae may have a few outliers
            row = int(form.rows[np.argmax(excess)])
            if data.probe == "sn":
                raise RowError("these values do not follow a Hubble diagram. Check the probe and the columns.", row)
            raise RowError(
                f"no universe has {data.value[row]:g} for {data.columns['kind'][row]} at z = {data.z[row]:g}. "
                "Check what kind of value this row holds; if it is scaled to a fiducial ruler, add ,r_d_fid=MPC.",
                row,
            )
