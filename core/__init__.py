"""Text, algorithms, artifact schemas and loaded models. Nothing here imports Beam."""

import os
from typing import Any


def load(path: str | os.PathLike[str]) -> Any:
    """Open any artifact for use in process, as the class of its kind."""
    from corpusmill.core.artifact import loaded

    return loaded.load(path)
