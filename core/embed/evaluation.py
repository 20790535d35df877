"""Scoring word vectors on similarity and analogy files, by gensim's conventions.

Case is ignored: a word stands for its most frequent spelling. Only the 300,000 most frequent words are known.
"""

import csv
import math
import unicodedata
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import Ints
from corpusmill.core.embed.space import WordSpace
from corpusmill.core.errors import InputError
from corpusmill.core.text.interning import WordIndex
from corpusmill.core.treebank.files import stream_lines

KNOWN_WORDS = 300_000
_SCORES_AT_ONCE = 1 << 25
_MOST_TITLE_LINES = 5


class Questions(NamedTuple):
    """Pairs of words with people's scores, or fours of words with none."""

    words: list[list[str]]
    scores: list[float]


def read_questions(path: str) -> Questions:
    """Rows of `word word score` or `a b c d`, split by tabs, semicolons, commas or spaces, below any header."""
    rows = [
        (number, fields)
        for number, line in enumerate(stream_lines(path), 1)
        if not line.lstrip('" ').startswith(("#", ": ")) and (fields := _split(line))
    ]
    # SimLex-999 as published has the part of speech third, and the score fourth.
    columns = [next((at for at in (2, 3) if _score(fields, at) is not None), 0) for _, fields in rows]
    column = max((2, 3, 0), key=columns.count) or (columns[-1] if rows else 0)
    questions, has_header = Questions([], []), False
    for place, (number, fields) in enumerate(rows):
        if not column and len(fields) == 4:
            questions.words.append(fields)
        elif column and (score := _score(fields, column)) is not None and all(fields[:2]):
            questions.words.append(fields[:2])
            questions.scores.append(score)
        elif questions.words or place >= _MOST_TITLE_LINES or (column and has_header):
            wanted = "two words and a score" if column else "four words"
            raise InputError(f"{path}, line {number}: {wanted} are needed, not {' '.join(fields)[:80]!r}. Correct it.")
        else:
            has_header = len(fields) == len(rows[-1][1])
    if not questions.words:
        raise InputError(f"{path} holds no questions. Give rows of two words and then a score, or of four words.")
    return questions


def evaluate(space: WordSpace, path: str) -> dict[str, Any]:
    """`score` is Spearman's correlation, or the accuracy of analogies, on the questions whose words are all known."""
    questions = read_questions(path)
    folded = WordIndex(pc.utf8_lower(space.words[:KNOWN_WORDS]))
    asked = pa.array([word for words in questions.words for word in words], pa.large_string())
    groups = folded.find(pc.utf8_lower(asked)).reshape(len(questions.words), -1)
    known = (groups >= 0).all(axis=1)
    ids = np.unique(folded.ids, return_index=True)[1][groups[known]]
    if questions.scores:
        score = _spearman(np.array(questions.scores)[known], space.cosines(ids[:, 0], ids[:, 1]))
    else:
        score = _accuracy(space.unit_vectors[:KNOWN_WORDS], folded.ids, ids) if len(ids) else None
    measure = "spearman" if questions.scores else "accuracy"
    return {"measure": measure, "score": score, "questions": len(groups), "unknown": int((~known).sum())}


def _spearman(people: Any, cosines: Any) -> float | None:
    from scipy.stats import spearmanr

    varies = len(people) > 1 and np.ptp(people) and np.ptp(cosines)
    return float(spearmanr(people, cosines).statistic) if varies else None


def _accuracy(vectors: Any, groups: Ints, questions: Any) -> float:
    """3CosAdd. Questions share few words, so each word's cosines are found once for a batch of questions."""
    right, total, batch = 0, len(questions), max(1, _SCORES_AT_ONCE // len(groups))
    spellings, bounds = np.argsort(groups), np.append(0, np.cumsum(np.bincount(groups)))
    while len(questions):
        firsts = np.sort(np.unique(questions[:, :3], return_index=True)[1])
        some, questions = np.split(questions, [max(1, firsts[batch] // 3) if len(firsts) > batch else len(questions)])
        words, rows = np.unique(some[:, :3], return_inverse=True)
        cosines = (vectors @ vectors[words].T).T
        cosines = np.ascontiguousarray(cosines if isinstance(cosines, np.ndarray) else cosines.toarray())
        for row, group in enumerate(groups[words]):
            cosines[row, spellings[bounds[group] : bounds[group + 1]]] = np.nan
        for (a, b, c), answer in zip(rows.reshape(-1, 3), groups[some[:, 3]], strict=True):
            right += groups[np.fmax(cosines[b] - cosines[a] + cosines[c], -np.inf).argmax()] == answer
    return float(right / total)


def _split(line: str) -> list[str]:
    separator = next((mark for mark in "\t;,|" if line.count(mark) >= 2), None)
    fields = next(csv.reader([line.replace("\r", " ")[:10_000]], delimiter=separator)) if separator else line.split()
    fields = [field.strip() for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _score(fields: list[str], column: int) -> float | None:
    try:
        value = float(unicodedata.normalize("NFKC", fields[column]).replace(",", "."))
    except (ValueError, IndexError):
        return None
    return value if math.isfinite(value) else None
