"""Results as the JSON that --json prints."""

import json
from collections.abc import Sequence
from math import isfinite
from typing import Any

import numpy as np

from ..physics.builtin import MODELS, summary
from ..posterior.band import COLUMNS, EXTRAS, Band
from ..posterior.posterior import Posterior
from ..probes.base import Data
from ..studies.calibration import Calibration
from ..studies.comparison import Comparison
from ..studies.consistency import Consistency
from ..studies.events import Events
from ..studies.rivals import FREE
from ..studies.robustness import Robustness
from ..studies.scans import Scan
from ..studies.significance import Deviation, Significance, Test

Document = dict[str, Any]


def plain(value: Any) -> Any:
    """Only what JSON and YAML can hold. A number that is not finite becomes null."""
    match value:
        case tuple() if hasattr(value, "_asdict"):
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
    return {name: getattr(band, name) for name in (*COLUMNS, *EXTRAS, "simultaneous", "unit", "assumed")}


def _fit(posterior: Posterior) -> Document:
    data = [{"name": one.name, "kind": one.probe, "rows": len(one.z), "chi2": one.chi2} for one in posterior.data]
    return {"data": data, "H0": posterior.H0, "notes": posterior.notes, "warnings": posterior.warnings}


def _study(result: Significance | Consistency) -> Document:
    fit = _fit(result.posterior)
    return fit | {"notes": (*fit["notes"], *result.notes), "warnings": (*fit["warnings"], *result.warnings)}


def reconstruction(
    posterior: Posterior, bands: Sequence[Band], bins: Sequence[Band], events: Events | None
) -> Document:
    return _fit(posterior) | {
        "parameters": posterior.estimates,
        "bands": {band.name: _band(band) for band in bands},
        "bins": {band.name: _band(band) | {"edges": band.edges, "cov": band.cov} for band in bins},
        "events": events and vars(events),
    }


def comparison(result: Comparison) -> Document:
    names: tuple[str, ...] = (
        "ln_evidence",
        "ln_bayes",
        "verdict",
        "chi2_min",
        "delta_chi2",
        "sigma",
        "aic",
        "bic",
        "dic",
    )
    names += ("parameters", "best_fit", "ln_bayes_by_amplitude")
    models = {
        name: {field: getattr(fit, field) for field in names}
        | {"marginals": fit.marginals}
        | {"notes": fit.posterior.notes, "warnings": fit.posterior.warnings}
        for name, fit in result.models.items()
    }
    return {"data": _fit(result["lcdm"].posterior)["data"], "models": models, "notes": result.notes}


def scan(result: Scan) -> Document:
    bands, at = list(map(_band, result.bands)), list(map(_band, result.at))
    return {"over": result.over, "values": result.values, "at": at, "bands": bands, "notes": result.notes}


def calibration(result: Calibration) -> Document:
    coverage = {name: one.columns() | {"leaves95": one.leaves95} for name, one in result.coverage.items()}
    parameters = {name: one.columns() for name, one in result.parameters.items()}
    told = {"notes": result.notes, "warnings": result.warnings}
    return {"truth": result.truth, "mocks": result.mocks, "coverage": coverage, "parameters": parameters, **told}


def significance(result: Significance) -> Document:
    def fields(test: Test) -> Document:
        own = ("local_sigma", "z") if isinstance(test, Deviation) else ("wilks_sigma", "by_evidence")
        names = ("statistic", *own, "global_p", "global_sigma", "power")
        return {name: getattr(test, name) for name in names} | test.rank.summary()

    return _study(result) | {"tests": {name: fields(test) for name, test in result.tests.items()}}


def robustness(result: Robustness) -> Document:
    return {name: getattr(result, name) for name in ("model", "finding", "rests_on", "rows", "warnings")}


def consistency(result: Consistency) -> Document:
    tension = {
        name: {"chi2_cost": probe.cost, "p": probe.p, "sigma": probe.rank.sigma, **probe.rank.summary()}
        for name, probe in result.probes.items()
    }
    pulls = [dict(zip(("name", "row", "z", "pull"), point, strict=True)) for point in result.largest_pulls()]
    return _study(result) | {"tension": tension, "largest_pulls": pulls}


def datasets(data: Data) -> Document:
    return {
        "data": [
            {"name": one.name, "kind": one.probe, "rows": len(one), "z": one.z, "value": one.value, "sigma": one.sigma}
            | ({"observable": one.columns["kind"]} if "kind" in one.columns else {})
            | {"notes": (*one.origin.notes, *one.origin.remarks), "citations": one.origin.citations}
            for one in data
        ]
    }


def models() -> Document:
    listed = {name: {"description": summary(one), "priors": one.priors} for name, one in MODELS.items()}
    return {"models": listed, "functions": FREE}
