"""A job file's text as checked steps. Values stay text until a setting's type reads them, so `no` and `010` survive."""

import datetime
import difflib
import re
import typing
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import yaml

from corpusmill.core import storage
from corpusmill.core.errors import InputError, UsageError
from corpusmill.pipelines.commands import COMMANDS, command_class
from corpusmill.pipelines.job import Job
from corpusmill.pipelines.steps import Step

_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]*")
_REFERENCE = re.compile(r"\$\$\{|\$\{([^}]*)\}?")
_NOT_STEPS = ("run", "check-cluster")
_LARGEST_FILE = 1 << 20


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar = {  # type: ignore[misc]
        start: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for start, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if (name := str(key.value).replace("-", "_")) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(name)
        return node


def read_steps(path: str, overrides: Sequence[str] = ()) -> list[Step]:
    """The steps in order. Each override is `variable=value` or `step.setting=value`."""
    document = _mapping(_parse(_read(path), path), path)
    for key in document.keys() - {"variables", "steps"}:
        raise UsageError(f"{path}: {key} is not a section of a job file. The sections are variables and steps.")
    declared = _mapping(document.get("variables") or {}, f"{path}: variables")
    entries = {
        name: {key.replace("-", "_"): value for key, value in _mapping(entry, f"{path}, step {name}").items()}
        for name, entry in _mapping(document.get("steps"), f"{path}: steps").items()
    }
    if not entries:
        raise UsageError(f"{path} has no steps. Add one.")
    known: dict[str, Any] = {"here": path.rpartition("/")[0], **dates()}
    _apply(overrides, known, declared, entries)
    for name, value in declared.items():
        try:
            known[name] = _expand(value, known)
        except UsageError as error:
            raise UsageError(f"{path}, variable {name}: {error}") from None
    steps, faults = list[Step](), []
    for name, entry in entries.items():
        try:
            steps.append(step := _step(name, entry, known, steps))
            known[f"steps.{name}"] = step.target
        except UsageError as error:
            faults += [f"{path}, step {name}: {line}" for line in str(error).splitlines()]
            known[f"steps.{name}"] = f"/{name}"  # So that one fault is not reported again by each later step.
    if faults:
        raise UsageError("\n".join(faults))
    return steps


def dates() -> dict[str, str]:
    today = datetime.datetime.now(datetime.UTC).date()
    return {"today": str(today), "yesterday": str(today - datetime.timedelta(1))}


def _read(path: str) -> bytes:
    try:
        with storage.open_file(path) as file:
            content = file.read(_LARGEST_FILE + 1)
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        raise InputError(f"There is no file {path}. Give the path of a job file.") from None
    if len(content) > _LARGEST_FILE:
        raise UsageError(f"{path} is over 1 MiB. Give a job file, with folders or globs for long lists of inputs.")
    return content


def _parse(text: bytes | str, place: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UsageError(f"{place}{line}: {error.problem}. Mend the YAML; inside [ ], quote each ${{name}}.") from None
    except (yaml.YAMLError, RecursionError, ValueError):
        raise UsageError(f"{place} is not YAML text. Save it as UTF-8.") from None


def _mapping(value: Any, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise UsageError(f"{place} must be a mapping. Write one `name: value` a line.")
    return {str(key): inner for key, inner in value.items()}


def _apply(
    overrides: Sequence[str], known: dict[str, Any], declared: dict[str, Any], entries: dict[str, dict[str, Any]]
) -> None:
    for override in overrides:
        name, has_value, text = override.partition("=")
        step, _, key = name.removeprefix("steps.").rpartition(".")
        if not has_value:
            raise UsageError(f"--set {name} has no value. Write variable=value or step.setting=value.")
        value = _parse(text, f"--set {name}") if text.startswith("[") or text == "null" else text
        if step in entries:
            entries[step][key.replace("-", "_")] = value
        elif step:
            raise UsageError(f"--set {name}: there is no step {step}. {_suggest(step, entries)}")
        elif name in declared or name in known:
            (declared if name in declared else known)[name] = value
        else:
            raise UsageError(f"--set {name}: there is no such variable. {_suggest(name, [*declared, *known])}")


def _expand(value: Any, known: dict[str, Any], *, nested: bool = False) -> Any:
    def look_up(name: str) -> Any:
        if name not in known:
            raise UsageError(f"${{{name}}} is no variable or earlier step. {_suggest(name, known)}")
        if known[name] is None:
            remedy = "That step writes nothing." if name.startswith("steps.") else f"Give --set {name}=VALUE."
            raise UsageError(f"${{{name}}} has no value. {remedy}")
        return known[name]

    def text(reference: re.Match[str]) -> str:
        if reference[1] is None:
            return "${"
        if not reference[0].endswith("}") or not isinstance(found := look_up(reference[1]), str):
            raise UsageError(f"{reference[0]} cannot be part of a text. Close its brace; let a list stand alone.")
        return found

    if isinstance(value, list | dict) and nested:
        raise UsageError("Lists and mappings cannot be nested. Give plain values.")
    if isinstance(value, dict):
        return {key: _expand(inner, known, nested=True) for key, inner in value.items()}
    if isinstance(value, list):
        items = (_expand(item, known, nested=True) for item in value)
        return [one for item in items for one in (item if isinstance(item, list) else [item])]
    if not isinstance(value, str):
        return value
    whole = re.fullmatch(r"\$\{([^}]*)\}", value)
    return look_up(whole[1]) if whole else _REFERENCE.sub(text, value)


def _step(name: str, entry: dict[str, Any], known: dict[str, Any], earlier: list[Step]) -> Step:
    if not _NAME.fullmatch(name):
        raise UsageError("A step's name holds only letters, digits, - and _. Rename it.")
    command, commands = " ".join(str(entry.pop("command", "")).split()), [c for c in COMMANDS if c not in _NOT_STEPS]
    if command not in commands:
        problem = f"command cannot be {command!r}" if command else "command is required"
        raise UsageError(f"{problem}. {_suggest(command, commands)}")
    kind, values = command_class(command), {}
    for key, value in entry.items():
        if key not in kind.model_fields:
            raise UsageError(f"{key} is not a setting of {command}. {_suggest(key, kind.model_fields)}")
        try:
            value = _expand(value, known)
        except UsageError as error:
            raise UsageError(f"{key}: {error}") from None
        values[key] = [value] if isinstance(value, str) and _is_list(kind.model_fields[key].annotation) else value
    folder = storage.absolute(known["output"]) if isinstance(known.get("output"), str) and known["output"] else None
    if issubclass(kind, Job) and folder:
        values.setdefault("output", f"{folder}/{name}")
    return Step(name, kind(**values), earlier, folder)


def _is_list(annotation: Any) -> bool:
    return any(typing.get_origin(option) is list for option in (annotation, *typing.get_args(annotation)))


def _suggest(name: str, choices: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, choices := list(choices), 1)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(choices)}."
