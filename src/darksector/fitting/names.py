"""Which parameter a user means by a name."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..cosmology.builtin import MODELS
from ..cosmology.model_parameters import model_parameter
from ..cosmology.parameters import ASSUMED, PARAMETERS, Parameter
from ..display.cells import listed
from ..errors import InputError, unknown
from ..probes.base import Data
from .analysis import Analysis


@dataclass(frozen=True)
class ParameterNames:
    """The parameters of some analyses of the data. `settings` and `main` serve only to word a mistake."""

    analyses: Sequence[Analysis]
    data: Data
    settings: Sequence[str]
    main: Analysis | None

    def parameter(self, name: str) -> Parameter:
        """By its name, or by its full name, such as "supernovae.epsilon".

        A name of the user's own comes before an optional built-in parameter. Any other name that could mean two
        parameters is refused.
        """
        matches = [one for one in self._available if name in (one.name, one.full_name)]
        if len(matches) > 1:
            matches = [one for one in matches if not one.optional]
        if len(matches) > 1:
            full_names = listed((one.full_name for one in matches), "or")
            raise InputError(f"More than one parameter here is named {name}. Say which is meant: {full_names}.")
        return matches[0] if matches else self._absent(name)

    @cached_property
    def _available(self) -> list[Parameter]:
        by_key: dict[str, Parameter] = {}
        for analysis in self.analyses:
            by_key |= analysis.available(self.data).every
        return list(by_key.values())

    def _absent(self, name: str) -> Parameter:
        """An assumption, or a parameter that other data or another model would have. The analyses judge those."""
        if name in PARAMETERS:
            return PARAMETERS[name]
        if any(model.takes(name) for model in MODELS.values()):
            return model_parameter(name)
        what = "parameter or setting of these models:"
        if self.main:
            what = f"setting or parameter for method {self.main.method} with recipe {self.main.recipe}:"
        known = dict.fromkeys([*self.settings, *(one.name for one in self._available), *ASSUMED])
        raise unknown(name, known, what)
