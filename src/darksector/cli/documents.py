"""Results as the JSON that --json prints."""

import json
from collections.abc import Sequence
from math import isfinite
from typing import Any

import numpy as np

from ..data.sets import Data
from ..physics.assumptions import Assumption
from ..posterior.band import COLUMNS, Band
from ..posterior.posterior import Posterior
from ..studies.calibration import Calibration
from ..studies.comparison import Comparison
from ..studies.consistency import Consistency
from ..studies.scans import Scan
from ..studies.significance import Significance

Document = dict[str, Any]


def plain(value: Any) -> Any:
    """Only what JSON and YAML can hold. A number that is not finite becomes null."""
    match value:
        case Assumption():
            return plain(value._asdict())
        case np.ndarray() | np.generic():
            return plain(value.tolist())
        case dict():
            return {key: plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
        case float() if not isfinite(value):
            return None
    return value


def dumps(document: Document) -> str:
    return json.dumps(plain(document))


def _band(band: Band) -> Document:
    return {
        name: getattr(band, name) for name in (*COLUMNS, "lcdm", "deviation", "extrapolated", "pole", "unit", "assumed")
    }


def _fit(posterior: Posterior) -> Document:
    data = [{"name": one.name, "kind": one.probe, "rows": len(one.z), "chi2": one.chi2} for one in posterior.data]
    return {"data": data, "H0": posterior.H0, "notes": posterior.notes, "warnings": posterior.warnings}


def reconstruction(posterior: Posterior, bands: Sequence[Band]) -> Document:
    return _fit(posterior) | {"parameters": posterior.estimates, "bands": {band.name: _band(band) for band in bands}}


def comparison(result: Comparison) -> Document:
    names = ("ln_evidence", "ln_bayes", "verdict", "chi2_min", "delta_chi2", "parameters")
    models = {
        name: {field: getattr(fit, field) for field in names} | {"warnings": fit.posterior.warnings}
        for name, fit in result.models.items()
    }
    return {"data": _fit(result["lcdm"].posterior)["data"], "models": models}


def scan(result: Scan) -> Document:
    bands, at = list(map(_band, result.bands)), list(map(_band, result.at))
    return {"over": result.over, "values": result.values, "at": at, "bands": bands, "notes": result.notes}


def calibration(result: Calibration) -> Document:
    coverage = {name: one.columns() | {"leaves95": one.leaves95} for name, one in result.coverage.items()}
    return {"truth": result.truth, "mocks": result.mocks, "coverage": coverage}


def significance(result: Significance) -> Document:
    names = ("local_sigma", "z", "global_p", "global_sigma")
    tests = {
        name: {field: getattr(test, field) for field in names} | {"is_bound": test.rank.bound, "mocks": test.rank.mocks}
        for name, test in result.tests.items()
    }
    return _fit(result.posterior) | {"tests": tests}


def consistency(result: Consistency) -> Document:
    tension = {
        name: {"chi2_cost": probe.cost, "p": probe.p, "sigma": probe.rank.sigma, "is_bound": probe.rank.bound}
        for name, probe in result.probes.items()
    }
    pulls = [dict(zip(("name", "row", "z", "pull"), point, strict=True)) for point in result.largest_pulls()]
    return _fit(result.posterior) | {"tension": tension, "largest_pulls": pulls}


def datasets(data: Data) -> Document:
    return {
        "data": [
            {"name": one.name, "kind": one.probe, "rows": len(one), "z": one.z, "value": one.value, "sigma": one.sigma}
            | ({"observable": one.columns["kind"]} if one.probe == "bao" else {})
            | {"notes": one.origin.notes, "citations": one.origin.citations}
            for one in data
        ]
    }
