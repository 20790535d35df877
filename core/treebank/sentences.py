"""What every treebank reader yields."""

from collections.abc import Sequence
from typing import NamedTuple


class Sentence(NamedTuple):
    """Words and their tags, with the number of the line that they start on.

    `heads`, where the file has them, gives each word's head: words count from 1, and 0 is the root.
    """

    line: int
    words: Sequence[str]
    tags: Sequence[str]
    heads: Sequence[int] | None = None
