"""Run files, whose keys are a command's options."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from hashlib import file_digest
from inspect import Parameter, signature
from pathlib import Path
from types import UnionType
from typing import Any, NamedTuple, get_args, get_origin

from ..cosmology.model_parameters import model_parameter
from ..cosmology.parameters import PARAMETERS
from ..cosmology.stated_priors import keyword_prior
from ..data.loading import Request
from ..errors import InputError, choose
from ..fitting.configuration import as_typed
from ..fitting.settings import typed
from ..output.json import plain
from ..version import __version__
from .parsing import Named, number, rooted_scan, scanned, setting

Command = Callable[..., None]
NAMING_MODELS = ("model", "truth", "curve")


class RunRequest(NamedTuple):
    """What a run file asks for. `remarks` say how things differ from when it was written."""

    command: Command
    options: dict[str, Any]
    remarks: list[str]


def written(command: str, settings: Mapping[str, Any], files: Iterable[str]) -> str:
    """The text of a run file. `files` are those that the run read."""
    import yaml

    document = {"command": command, "version": __version__}
    document |= {name: value for name, value in settings.items() if value is not None}
    paths = [Path(file).expanduser().absolute() for file in files]
    hashes = {str(path): _hash(path) for path in paths if path.is_file()}
    if hashes:
        document["sha256"] = plain(hashes)
    return "# To repeat this run: darksector run settings.yaml\n" + yaml.safe_dump(plain(document), sort_keys=False)


def read(path: Path, commands: Mapping[str, Command], overrides: Mapping[str, Any], allow_code: bool) -> RunRequest:
    """Paths in the file start from its folder. `overrides` are the options that `darksector run` itself was given."""
    document = _document(path)
    try:
        name = choose(document.pop("command", "reconstruct"), commands, "command")
        version = document.pop("version", __version__)
        remarks = list(_changed_files(document.pop("sha256", {}), path))
        _drop_idle_defaults(document, name, version)
        if overrides.keys() & {"workers", "scheduler"}:
            document = {key: value for key, value in document.items() if key not in ("workers", "scheduler")}
        _refuse_what_needs_consent(document, "force" in overrides, allow_code)
        options = _options(document, overrides, commands[name], name, path.parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if version != __version__:
        remarks.append(f"{path} was written by darksector {version}; this is {__version__}.")
    return RunRequest(commands[name], options, remarks)


def _options(
    document: Mapping[str, Any], overrides: Mapping[str, Any], command: Command, name: str, folder: Path
) -> dict[str, Any]:
    parameters = signature(command).parameters
    for key in (*document, *overrides):
        choose(key, parameters, f"key for {name}:")
    for key, parameter in parameters.items():
        if parameter.default is Parameter.empty and key not in document:
            raise InputError(f"{name} needs the key {key}.")
    return {key: _option(key, value, parameters[key], folder) for key, value in document.items()} | dict(overrides)


def _option(key: str, value: Any, parameter: Parameter, folder: Path) -> Any:
    """A value of the file, where all is text, as the type of its option."""
    wanted = get_args(parameter.annotation)[0]  # the first argument of Annotated
    if get_origin(wanted) is UnionType:  # with None
        wanted = get_args(wanted)[0]
    is_repeated = get_origin(wanted) is list
    if key in ("assume", "settings") or (key == "over" and isinstance(value, dict)):
        texts = _pairs(key, value)
    else:
        texts = _listed(key, value) if is_repeated else [_word(key, value)]
    if is_repeated:
        return [_converted(key, text, get_args(wanted)[0], folder) for text in texts]
    if len(texts) != 1:
        raise InputError(f"{key} takes one value.")
    return _converted(key, texts[0], wanted, folder)


def _converted(key: str, text: str, wanted: type, folder: Path) -> Any:
    if wanted is Path:
        return folder / Path(text).expanduser()
    if wanted is not str:
        return typed(key, setting(text), wanted)
    if key == "data":
        return Request.parse(text).rooted(folder)
    if key in NAMING_MODELS:
        return Named.parse(text).rooted(folder)
    if key == "over" and text.startswith("data="):
        return rooted_scan(scanned(text)[1], folder)
    return text


def _pairs(key: str, lines: Any) -> list[str]:
    """Lines NAME: VALUE, as the words NAME=VALUE."""
    if not isinstance(lines, dict):
        raise InputError(f"{key} must hold lines of the form NAME: VALUE.")
    in_words = _prior_in_words if key == "assume" else _word
    return [f"{name}={in_words(name, value)}" for name, value in lines.items()]


def _prior_in_words(name: str, value: Any) -> str:
    """A list is (value, sigma), as a pair is in Python."""
    if not isinstance(value, list):
        return _word(name, value)
    pair = [number(text, name) for text in _listed(name, value)]
    return str(as_typed(keyword_prior(PARAMETERS.get(name) or model_parameter(name), pair)))


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _listed(key: str, value: Any) -> list[str]:
    return [_word(key, item) for item in (value if isinstance(value, list) else [value])]


def _refuse_what_needs_consent(document: Mapping[str, Any], force: bool, allow_code: bool) -> None:
    """A run file may be a stranger's."""
    if not force and setting(_word("force", document.get("force", "false"))) is True:
        raise InputError("a run file cannot overwrite results by itself. Remove force, or add --force to the command.")
    named = (Named.parse(text) for key in NAMING_MODELS for text in _listed(key, document.get(key, [])))
    code = [f"the Python file {one.file}" for one in named if one.file]
    code += [f"whatever the cluster at {document['scheduler']} sends back"] if "scheduler" in document else []
    if code and not allow_code:
        raise InputError(f"this would run {code[0]}. If you trust that, add --allow-code to the command.")


def _drop_idle_defaults(document: dict[str, Any], command: str, version: Any) -> None:
    """Earlier releases recorded some defaults that had no effect. Given now, they would act or be refused."""
    assumed = document.get("assume")
    settings = document.get("settings")
    if not isinstance(assumed, dict):
        assumed = {}
    if not isinstance(settings, dict):
        settings = {}
    if version in ("0.1.0", "0.2.0", "0.3.0") and settings.get("sampler") != "nested":
        settings.pop("live", None)
    if version == "0.1.0" and command == "compare":
        idle = {"w_de": ["-1.0"], "omega_b": ["0.0493", "0.0"] if document.get("recipe") == "dm-eos" else ["0.0493"]}
        for name in [name for name, value in assumed.items() if value in idle.get(name, ())]:
            del assumed[name]
        if "nodes" not in document.get("model", ()):
            for name in ("function", "nodes", "join", "heights", "length"):
                settings.pop(name, None)


def _changed_files(hashes: Any, run_file: Path) -> Iterator[str]:
    if not isinstance(hashes, dict):
        raise InputError("sha256 must hold lines of the form PATH: HASH.")
    for name, then in hashes.items():
        if (path := run_file.parent / name).is_file() and _hash(path) != then:
            yield f"Warning: {path} has changed since {run_file} was written, so the result may differ."


def _word(key: str, value: Any) -> str:
    """A value, or a list of them, as it would be typed."""
    if isinstance(value, str):
        return value
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return f"{value[0]}," if key == "nodes" and len(value) == 1 else ",".join(value)
    raise InputError(f"{key} must be a value or a list of values.")


def _document(path: Path) -> dict[str, Any]:
    import yaml

    from ..data.readers.content import content, text

    source = text(content(path, 1_000_000))
    try:
        root = yaml.compose(source, yaml.BaseLoader)
        document = yaml.load(source, yaml.BaseLoader)  # every value stays text, so 1:2:11 is no number in base 60
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}" if mark else ""
        raise InputError(
            f"{path}{where}: this is not valid YAML ({getattr(error, 'problem', 'unreadable')})."
        ) from None
    if root is None or not isinstance(document, dict):
        raise InputError(f"{path} must hold lines of the form KEY: VALUE, such as command: reconstruct.")
    for node in (root, *(value for _, value in root.value if isinstance(value, yaml.MappingNode))):
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                raise InputError(f"{path}, line {key.start_mark.line + 1}: {key.value} is given twice. Keep one.")
            seen.add(key.value)
    return {key: value for key, value in document.items() if value not in ("", "null", "~")}
