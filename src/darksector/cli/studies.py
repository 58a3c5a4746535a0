"""From a study's Python function to its command. Each parameter of the function becomes an option."""

import re
from collections.abc import Callable
from inspect import Parameter, getdoc, signature
from typing import Annotated, Any, NamedTuple

from typer import Option

from ..data.catalogue import DEFAULT_DATA
from ..studies.base import Command, Study
from . import options, parsing
from .session import Session, as_command

FROM_SHARED_OPTIONS = ("data", "recipe", "seed", "runner", "options")


class StudyOption(NamedTuple):
    """How one parameter of a function is typed, and how its words are read."""

    name: str  # on the command line and in a run file
    annotation: Any
    read: Callable[[Session, Any], Any] = lambda _, value: value


# The parameters that are more than a number, a word or a flag.
PARSED_OPTIONS = {
    "quantities": StudyOption("quantity", options.Quantities, lambda _, names: parsing.quantities(names)),
    "z": StudyOption("z", options.Redshifts, lambda _, text: parsing.redshifts(text)),
    "bins": StudyOption("bins", options.Bins, lambda _, text: parsing.redshifts(text)),
    "truth": StudyOption("truth", options.Truth, lambda session, text: session.model(text, "truth")),
    "model": StudyOption("model", options.Model, lambda session, text: session.model(text, "model")),
    "models": StudyOption("model", options.Models, lambda session, texts: session.models(texts, "model")),
}


def study_command(name: str, command: Command) -> Callable[..., None]:
    function = command.function
    parameters = signature(function).parameters
    own = [one for one in parameters.values() if one.name not in FROM_SHARED_OPTIONS]
    as_options = {one.name: PARSED_OPTIONS.get(one.name) or _plain_option(function, one) for one in own}
    usual_data = DEFAULT_DATA if parameters["data"].default is Parameter.empty else parameters["data"].default

    def work(session: Session, **given: Any) -> Study:
        arguments = {
            parameter: option.read(session, given[option.name])
            for parameter, option in as_options.items()
            if given[option.name] not in (None, [])
        }
        return function(session.sources(usual_data), **arguments, **session.keywords(function))

    typed = [_as_typed(one, as_options[one.name]) for one in own]
    vars(work)["__signature__"] = signature(work).replace(parameters=[signature(work).parameters["session"], *typed])
    work.__doc__ = str(getdoc(function)).splitlines()[0]
    return as_command(name, work, command.without, command.parallel)


def _as_typed(parameter: Parameter, option: StudyOption) -> Parameter:
    default = parameter.default
    if option.annotation is options.Models and default is not None:
        default = [default] if isinstance(default, str) else list(default)
    return Parameter(option.name, Parameter.KEYWORD_ONLY, default=default, annotation=option.annotation)


def _plain_option(function: Callable[..., Study], parameter: Parameter) -> StudyOption:
    """A number, a word or a flag. Its help is the first line that describes it in the function's docstring."""
    described = re.search(rf"^{parameter.name} : .*\n +(.*)", str(getdoc(function)), re.MULTILINE)
    option = Option(f"--{parameter.name.replace('_', '-')}", help=described and described[1])
    return StudyOption(parameter.name, Annotated[parameter.annotation, option])
