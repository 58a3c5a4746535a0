"""The writer for JSON."""

import json
from collections.abc import Mapping
from math import isfinite
from typing import Any

import numpy as np

from ..studies.base import Study


def plain(value: Any) -> Any:
    """Only what JSON and YAML can hold. A number that is not finite becomes null."""
    match value:
        case tuple() if hasattr(value, "_asdict"):
            return plain(value._asdict())
        case np.ndarray() | np.generic():
            return plain(value.tolist())
        case Mapping():
            return {key: plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
        case float() if not isfinite(value):
            return None
    return value


def as_json(document: Mapping[str, Any]) -> str:
    return json.dumps(plain(document))


def study_as_json(study: Study, settings: Mapping[str, Any]) -> str:
    return as_json({"finding": study.finding, **study.document(), "settings": settings})
