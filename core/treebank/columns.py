"""Column files (CoNLL-2000, CoNLL-2003, BIO): a word a line, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from corpusmill.core.errors import InputError, UsageError
from corpusmill.core.treebank.sentences import Sentence

HEAD_LINES = 500

# Only ASCII blanks separate: a no-break space is part of its word.
_FIELD = re.compile(r"[^ \t\r\n]+")
_METADATA = re.compile(r"# *\w[\w .]* = |# id \S")
_WORD_HEADINGS = frozenset({"word", "words", "token", "tokens", "form", "text", "id"})
_TAG_HEADINGS = frozenset({"tag", "tags", "label", "labels", "pos", "upos", "xpos", "chunk", "ner", "ner_tags", "bio"})


def split_blanks(line: str) -> list[str]:
    return _FIELD.findall(line)


def _split_tabs(line: str) -> list[str]:
    return [field.strip(" ") for field in line.rstrip(" \t\r\n").split("\t")]


def read_rows(lines: Iterable[str], source: str) -> Iterator[tuple[int, list[list[str]]]]:
    """Each sentence's first line number and its rows of fields, which have one width throughout the file.

    Tabs separate the fields if most lines have them, so words may hold spaces; otherwise any blanks do.
    Comments, a row of headings and `-DOCSTART-` lines are left out.
    """
    lines = iter(lines)
    head = list(islice(lines, HEAD_LINES))
    if head:
        head[0] = head[0].removeprefix("\ufeff")
    content = [line for line in head if line.strip()]
    sample = [line for line in content if not line.startswith(("#", "-DOCSTART-"))] or content
    tabbed = sum(len(_split_tabs(line)) > 1 for line in sample) > 0.75 * len(sample)
    split = _split_tabs if tabbed else split_blanks
    width = Counter(len(split(line)) for line in sample).most_common(1)[0][0] if sample else 0
    rows: list[list[str]] = []
    start = 0
    for number, line in enumerate(chain(head, lines, [""]), 1):
        if not line.strip() or line.startswith("-DOCSTART-"):
            if rows:
                yield start, rows
            rows = []
            continue
        row = split(line)
        if line.startswith("#") and not rows and (len(row) != width or _METADATA.match(line)):
            continue
        if len(row) != width or not all(row):
            raise InputError(
                f"{source}, line {number}: {line.strip()[:60]!r} has {sum(map(bool, row))} field(s), where most lines "
                f"have {width}. A column file has one word a line, the same fields on each, and # before a comment."
            )
        if not start and row[0].lower() in _WORD_HEADINGS and row[-1].lower() in _TAG_HEADINGS:
            continue
        start = start if rows else number
        rows.append(row)


def read_columns(lines: Iterable[str], source: str, tags: str | None = None) -> Iterator[Sentence]:
    """Sentences with the words of the first column, or of the second if the first numbers them.

    `tags` is a column's number, and the last column by default. `upos` and `xpos` mean the column after the words.
    """
    sentences = read_rows(lines, source)
    head = list(islice(sentences, 20))
    if not head:
        return
    line, (first, *_) = head[0]
    if len(first) < 2:
        raise InputError(
            f"{source}, line {line}: {first[0][:60]!r} has no tag. Put a tab or a space between each word and its tag."
        )
    numbered = len(first) > 2 and all(row[0] == str(n) for _, rows in head for n, row in enumerate(rows, 1))
    word = int(numbered)
    if tags is None:
        column = len(first) - 1
    elif tags in ("upos", "xpos"):
        column = word + 1
    elif tags.isdecimal() and word + 1 < int(tags) <= len(first):
        column = int(tags) - 1
    else:
        raise UsageError(f"{source} has no tag column {tags!r}. Give --tags a number from {word + 2} to {len(first)}.")
    for line, rows in chain(head, sentences):
        yield Sentence(line, [row[word] for row in rows], [row[column] for row in rows])
