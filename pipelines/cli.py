"""The command line. A command's flags are made from the fields of its settings class."""

import gc
import inspect
import os
import signal
import sys
import traceback
import typing
from collections.abc import Sequence
from typing import Annotated, Any, NoReturn

import cyclopts

from corpusmill.core.errors import CorpusmillError, UsageError
from corpusmill.pipelines import terminal
from corpusmill.pipelines.commands import COMMANDS, command_class
from corpusmill.transforms.failures import explaining

_JSON_LOGS = "--json-logs"
_received: list[int] = []
_HELP = (
    "Turn large text corpora into Parquet artifacts, on Apache Beam. Beam's own flags, such as --runner, pass through. "
    f"With {_JSON_LOGS}, any command logs one JSON object a line."
)
_OWN = cyclopts.Group("Settings", sort_key=0)
_GROUPS = {"Tokenizing": cyclopts.Group("Tokenising", sort_key=1), "Reading": cyclopts.Group("Reading", sort_key=2)}


def main() -> NoReturn:
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _terminate)
    # Arrow then reuses what NumPy has freed, and jobs peak a tenth lower.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Jobs make many lasting objects while importing, and few cycles after.
    gc.set_threshold(1_000_000, 10)
    code = run(sys.argv[1:])
    sys.stdout.flush()
    sys.stderr.flush()
    # All is cleaned up. An orderly exit would wait for a failed run's other workers, and take 0.2 s to unload LLVM.
    os._exit(code)


def run(arguments: Sequence[str]) -> int:
    """Carry out a command line, and give its exit code."""
    as_json = _JSON_LOGS in arguments
    arguments = [argument for argument in arguments if argument != _JSON_LOGS]
    with terminal.logging_to_stderr(as_json=as_json):
        try:
            with explaining():
                _dispatch(arguments)
            return 0
        except cyclopts.CycloptsError as error:
            return terminal.fail(str(error), UsageError.exit_code)
        except CorpusmillError as error:
            return terminal.fail(str(error), error.exit_code)
        except KeyboardInterrupt:
            number = _received.pop() if _received else signal.SIGINT
            return terminal.fail("Stopped. Each output holds its earlier artifact or its new one.", 128 + number)
        except Exception:
            if not as_json:
                raise
            return terminal.fail(traceback.format_exc(), CorpusmillError.exit_code)


def _dispatch(arguments: list[str]) -> None:
    name = next((name for name in COMMANDS if arguments[: name.count(" ") + 1] == name.split()), None)
    own, flags = _split_beam_flags(arguments, command_class(name)) if name else (arguments, [])
    try:
        _application(name, flags)(own, exit_on_error=False, print_error=False, result_action="return_value")
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _terminate(number: int, frame: Any) -> NoReturn:
    _received.append(number)
    raise KeyboardInterrupt


def _application(chosen: str | None, flags: list[str]) -> cyclopts.App:
    app = cyclopts.App(name="corpusmill", help=_HELP, help_format="plaintext", suppress_keyboard_interrupt=False)
    for name, (_, line) in COMMANDS.items():
        if chosen in (None, name):
            parent, (group, _, last) = app, name.rpartition(" ")
            if group and group not in app:
                verbs = ", ".join(other.split()[1] for other in COMMANDS if other.startswith(f"{group} "))
                app.command(cyclopts.App(name=group, help=f"{line} Commands: {verbs}."))
            parent = app[group] if group else app
            function = _as_function(command_class(name), flags) if chosen else lambda: None
            parent.command(function, name=last, help=function.__doc__ or line)
    return app


def _as_function(kind: Any, flags: list[str]) -> Any:
    """A function with the settings as its parameters, for cyclopts to inspect."""

    def command(*positional: Any, json: bool = False, **values: Any) -> None:
        settings = kind(**dict(zip(kind.positional, positional, strict=False)), **values)
        summary = settings.run(flags)
        terminal.print_summary(summary if json else settings.display(summary), as_json=json)

    as_json = Annotated[bool, cyclopts.Parameter(help="Print the summary as one JSON object.", negative=(), group=_OWN)]
    names = [*kind.positional, *(name for name in kind.model_fields if name not in kind.positional)]
    parameters = [_parameter(kind, name) for name in names]
    parameters.append(inspect.Parameter("json", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=as_json))
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__doc__ = inspect.getdoc(kind)
    return command


def _parameter(kind: Any, name: str) -> inspect.Parameter:
    field = kind.model_fields[name]
    owner = next(base.__name__ for base in reversed(kind.__mro__) if name in vars(base).get("__annotations__", ()))
    kinds = _types_in(field.annotation)
    details = cyclopts.Parameter(
        help=field.description,
        alias="-o" if name == "output" else None,
        negative=None if bool in kinds and field.default is not False else (),
        group=_GROUPS.get(owner, _OWN),
        converter=_numbers if int in kinds else None,
        consume_multiple={list, int} <= kinds or None,
    )
    return inspect.Parameter(
        name,
        inspect.Parameter.POSITIONAL_ONLY if name in kind.positional else inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if field.is_required() else field.get_default(call_default_factory=True),
        annotation=Annotated[field.annotation, details],
    )


def _types_in(annotation: Any) -> set[Any]:
    """All that an annotation is made of, such as `list` and `int` for `list[PositiveInt] | None`."""
    inner = typing.get_args(annotation)[: 1 if typing.get_origin(annotation) is Annotated else None]
    return {typing.get_origin(annotation) or annotation}.union(*map(_types_in, inner))


def _numbers(annotation: Any, tokens: Sequence[cyclopts.Token]) -> Any:
    """cyclopts itself would round 2.6 to fit an int."""
    kinds, values = _types_in(annotation), list[float]()
    for token in tokens:
        try:
            values.append(int(token.value) if token.value.lstrip("+-").isdecimal() else float(token.value))
        except ValueError:
            raise ValueError("Give a number, with a point for any decimals.") from None
        if float not in kinds and values[-1] % 1:
            raise ValueError("Give a whole number.")
    return values if list in kinds else values[0]


def _split_beam_flags(arguments: Sequence[str], kind: Any) -> tuple[list[str], list[str]]:
    ours = {"json", "help", "version", "", *kind.model_fields, *(f"no_{name}" for name in kind.model_fields)}
    own, flags, rest = list[str](), list[str](), iter(arguments)
    for argument in rest:
        flag, has_value, _ = argument.partition("=")
        if flag.startswith("--") and flag[2:].replace("-", "_") not in ours:
            from corpusmill.pipelines.runners import beam_flags

            if flag in (known := beam_flags(flag)):
                flags += [argument, next(rest, "")] if known[flag] and not has_value else [argument]
                continue
        own.append(argument)
    return own, flags
