"""`word/TAG` lines, a sentence each, as in the Brown corpus."""

from collections.abc import Iterable, Iterator

from corpusmill.core.errors import InputError
from corpusmill.core.treebank.columns import split_blanks
from corpusmill.core.treebank.sentences import Sentence

SEPARATORS = "/_|"


def is_tagged(line: str, separator: str) -> bool:
    return all(separator in token[1:-1] for token in split_blanks(line))


def read_tagged(lines: Iterable[str], source: str, separator: str = "/") -> Iterator[Sentence]:
    """A token's tag follows its last separator, so `1/2/CD` is the word `1/2`. So is `1\\/2/CD`."""
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.startswith("# "):
            continue
        words, tags = [], []
        for token in split_blanks(line):
            at = token.rfind(separator, 1, -1)
            if at < 0:
                raise InputError(f"{source}, line {number}: {token[:40]!r} has no tag. Write it as word{separator}TAG.")
            words.append(token[:at].replace("\\/", "/"))
            tags.append(token[at + 1 :])
        yield Sentence(number, words, tags)
