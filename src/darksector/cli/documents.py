"""Results as the JSON that --json prints."""

import json
from functools import singledispatch
from math import isfinite
from typing import Any

import numpy as np

from ..cosmology.builtin import MODELS, summary
from ..display import Study
from ..probes.base import Data
from ..results.band import COLUMNS, EXTRAS, Band
from ..results.posterior import Posterior
from ..studies.calibration import Calibration
from ..studies.comparison import Comparison
from ..studies.consistency import Consistency
from ..studies.forecasts import Forecast
from ..studies.overlays import Overlay
from ..studies.reconstruction import Reconstruction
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
    return _named(band, *COLUMNS, *EXTRAS, "simultaneous", "unit", "assumed")


def _fit(posterior: Posterior) -> Document:
    data = [{"name": one.name, "kind": one.probe, "rows": len(one.z), "chi2": one.chi2} for one in posterior.data]
    return {"data": data, "H0": posterior.H0, "notes": posterior.notes, "warnings": posterior.warnings}


def _study(result: Significance | Consistency) -> Document:
    fit = _fit(result.posterior)
    return fit | {"notes": (*fit["notes"], *result.notes), "warnings": (*fit["warnings"], *result.warnings)}


@singledispatch
def _fields(result: Study, *_: Any) -> Document:
    raise NotImplementedError


def of(result: Study, *more: Any) -> Document:
    return {"finding": result.finding, **_fields(result, *more)}


def _named(record: object, *names: str) -> Document:
    return {name: getattr(record, name) for name in names}


def _bins(band: Band) -> Document:
    return _band(band) | _named(band, "edges", "cov")


@_fields.register
def _(result: Reconstruction) -> Document:
    return _fit(result.posterior) | {
        "parameters": result.posterior.estimates,
        "bands": {band.name: _band(band) for band in result.bands},
        "bins": {band.name: _bins(band) for band in result.bins},
        "events": result.events and vars(result.events),
    }


@_fields.register
def _(result: Comparison) -> Document:
    models = {
        name: _named(fit, "ln_evidence", "ln_bayes", "verdict", "chi2_min", "delta_chi2", "sigma", "aic", "bic", "dic")
        | _named(fit, "parameters", "best_fit", "ln_bayes_by_amplitude", "marginals")
        | _named(fit.posterior, "notes", "warnings")
        for name, fit in result.models.items()
    }
    return {"data": _fit(result["lcdm"].posterior)["data"], "models": models, "notes": result.notes}


@_fields.register
def _(result: Forecast, reconstruction: Reconstruction) -> Document:
    return _fields(result.comparison) | _fields(reconstruction) | _named(result, "truth", "figures_of_merit")


@_fields.register
def _(result: Overlay) -> Document:
    runs = {
        label: _fit(posterior)
        | {"bands": {name: _band(each[label]) for name, each in result.bands.items()}}
        | {"bins": {name: _bins(each[label]) for name, each in result.bins.items()}}
        for label, posterior in result.posteriors.items()
    }
    return {"runs": runs}


@_fields.register
def _(result: Scan) -> Document:
    bands = {name: list(map(_band, getattr(result, name))) for name in ("at", "bands")}
    return _named(result, "over", "values", "notes") | bands


@_fields.register
def _(result: Calibration) -> Document:
    coverage = {name: one.columns() | {"leaves95": one.leaves95} for name, one in result.coverage.items()}
    parameters = {name: one.columns() for name, one in result.parameters.items()}
    return _named(result, "truth", "mocks", "notes", "warnings") | {"coverage": coverage, "parameters": parameters}


@_fields.register
def _(result: Significance) -> Document:
    def fields(test: Test) -> Document:
        own = ("local_sigma", "z") if isinstance(test, Deviation) else ("wilks_sigma", "by_evidence")
        return _named(test, "statistic", *own, "global_p", "global_sigma", "power") | test.rank.summary()

    return _study(result) | {"tests": {name: fields(test) for name, test in result.tests.items()}}


@_fields.register
def _(result: Robustness) -> Document:
    return _named(result, "model", "rests_on", "rows", "warnings")


@_fields.register
def _(result: Consistency, _: object) -> Document:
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
