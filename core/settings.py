"""The base of every group of settings. A field's docstring is its help text."""

import os
from typing import Annotated, Any, Self

import pydantic

from corpusmill.core import storage
from corpusmill.core.errors import UsageError


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str | os.PathLike) else value


def _as_absolute(value: Any) -> Any:
    if value == "":
        raise ValueError("the path is empty")
    return storage.absolute(value) if isinstance(value, str | os.PathLike) else value


Location = Annotated[str, pydantic.BeforeValidator(_as_absolute)]
"""A path or URL, made absolute."""
Locations = Annotated[list[Location], pydantic.BeforeValidator(_as_list), pydantic.Field(min_length=1)]


class Settings(pydantic.BaseModel):
    """Checked when made, and then frozen. A validator reports a bad combination by raising `ValueError`."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except pydantic.ValidationError as error:
            raise UsageError("\n".join(map(_describe, error.errors()))) from None

    @classmethod
    def of(cls, other: "Settings") -> Self:
        """This group's share of a job's settings."""
        return cls(**{name: getattr(other, name) for name in cls.model_fields if name in other.model_fields_set})


def _describe(problem: Any) -> str:
    message = str(problem["msg"]).removeprefix("Value error, ").rstrip(".")
    if not problem["loc"]:
        return f"{message}."
    name = problem["loc"][0]
    if problem["type"] == "missing":
        return f"{name} is required."
    if problem["type"] == "extra_forbidden":
        return f"{name} is not a setting of this command. Its --help lists them."
    return f"{name} cannot be {problem['input']!r}: {message[0].lower()}{message[1:]}."
