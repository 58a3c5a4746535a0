"""Run files. Their keys are a command's options, so that one parser checks both."""

from collections.abc import Callable, Mapping
from inspect import signature
from pathlib import Path
from typing import Any

from ..data.loading import Request
from ..errors import InputError, choose
from ..version import __version__
from .documents import plain
from .parsing import rooted_scan, scanned

POSITIONAL = ("data", "paper")
REPEATED = ("quantity", "model")
MAPPINGS = {"assume": "--assume", "settings": "--set"}
FLAGS = ("force", "json", "quick")


def dumps(command: str, settings: Mapping[str, Any]) -> str:
    import yaml

    stated = {name: value for name, value in settings.items() if value is not None}
    heading = "# To repeat this run: darksector run settings.yaml\n"
    return heading + yaml.safe_dump(plain({"command": command, "version": __version__, **stated}), sort_keys=False)


def arguments(
    path: Path, commands: Mapping[str, Callable[..., None]], overrides: Mapping[str, Any]
) -> tuple[list[str], str]:
    """The command line that a run file stands for, and the version that wrote it. Paths start from its folder."""
    document = _read(path)
    try:
        command = choose(document.pop("command", "reconstruct"), commands, "command")
        version, known = document.pop("version", __version__), signature(commands[command]).parameters
        if "out" in document:
            document["out"] = str(path.parent / Path(_word("out", document["out"])).expanduser())
        if overrides.keys() & {"workers", "scheduler"}:
            document = {key: value for key, value in document.items() if key not in ("workers", "scheduler")}
        options, positional = [], []
        for key, value in (document | {key: str(value) for key, value in overrides.items()}).items():
            choose(key, known, f"key for {command}:")
            listed = value if isinstance(value, list) else [value]
            if key in POSITIONAL:
                words = [_word(key, item) for item in listed]
                positional += [Request.parse(word).rooted(path.parent) for word in words] if key == "data" else words
            elif key in FLAGS:
                options += [f"--{key}"] * (
                    choose(_word(key, value).lower(), ("true", "false"), f"value of {key}:") == "true"
                )
            elif key in MAPPINGS or (key == "over" and isinstance(value, dict)):
                if not isinstance(value, dict):
                    raise InputError(f"{key} must hold lines of the form NAME: VALUE.")
                joint = "+-" if key == "assume" else ","
                options += [
                    f"{MAPPINGS.get(key, '--over')}={name}={_word(name, v, joint)}" for name, v in value.items()
                ]
            else:
                options += [f"--{key}={_word(key, item)}" for item in (listed if key in REPEATED else [value])]
        for index, option in enumerate(options):
            if option.startswith("--over=data="):
                options[index] = f"--over={rooted_scan(scanned(option.removeprefix('--over='))[1], path.parent)}"
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return [command, *options, "--", *positional], str(version)


def _word(key: str, value: Any, joint: str = ",") -> str:
    """A value, or a list of them, as it would be typed."""
    if isinstance(value, str):
        return value
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return joint.join(value) + "," * (len(value) == 1 and key == "nodes")
    raise InputError(f"{key} must be a value or a list of values.")


def _read(path: Path) -> dict[str, Any]:
    import yaml

    from ..data.readers.content import content, text

    written = text(path, content(path, 1_000_000))
    try:
        root = yaml.compose(written, yaml.BaseLoader)
        document = yaml.load(written, yaml.BaseLoader)  # every value stays text, so 1:2:11 is no number in base 60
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
