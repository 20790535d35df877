"""Sentences to trees: batches for the chart, and derivations back to the grammar's original shape."""

import math
import threading
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from corpusmill.core.arrays import Doubles, Floats
from corpusmill.core.cky import MAX_LENGTH, chart
from corpusmill.core.cky.grammar import Grammar, compile_grammar
from corpusmill.core.cky.lanes import LANES
from corpusmill.core.cky.lexicon import ClosedLexicon, OpenLexicon
from corpusmill.core.errors import UsageError
from corpusmill.core.treebank.trees import Tree

CHART_LIMIT = 1 << 30  # Bytes for the chart of one sentence.
UNKNOWN_TAG = "X"

_BATCH_BYTES = 48 << 20  # Sentences share a chart up to this size.
_BATCH_WORDS = 512
_GROUP_SCORES = 1 << 22  # Words times tags that are looked up at once.

Status = Literal["ok", "no_parse", "too_long", "empty"]


class Parse(NamedTuple):
    """Unless `status` is "ok", the tree is flat and has no probability. The logarithm is natural."""

    tree: Tree
    log_probability: float | None
    status: Status


class Parser:
    """An exact Viterbi parser. Threads may share one; each keeps a chart of its own."""

    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self.compiled = compile_grammar(grammar)
        self.tags = self.compiled.symbols[: len(grammar.lexicon["tag"].unique())]
        kind = ClosedLexicon if grammar.lexicon["count"].null_count else OpenLexicon
        self.lexicon = kind(grammar.lexicon, self.tags)
        self._children = list(zip(self.compiled.rules.left.tolist(), self.compiled.rules.right.tolist(), strict=True))
        self.vocabulary = frozenset(grammar.lexicon["word"].to_pylist())
        self._local = threading.local()

    def check_length(self, max_length: int) -> None:
        """Refuse a length limit whose chart would not fit `CHART_LIMIT`."""
        most = math.isqrt(CHART_LIMIT // (2 * len(self.compiled.symbols)))
        while self._chart_size(most, 1) * 4 > CHART_LIMIT:
            most -= 1
        if not 1 <= max_length <= most:
            raise UsageError(
                f"--max-length {max_length} is out of range: a chart is at most {CHART_LIMIT >> 20} MiB, "
                f"which holds {most} words with this grammar. Choose from 1 to {most}."
            )

    def parse(self, sentences: Sequence[Sequence[str]], *, max_length: int = MAX_LENGTH) -> list[Parse]:
        """The most probable tree of each sentence."""
        self.check_length(max_length)
        parses: dict[int, Parse] = {}
        by_length = sorted(range(len(sentences)), key=lambda index: -len(sentences[index]))
        fitting = [index for index in by_length if 0 < len(sentences[index]) <= max_length]
        while fitting:
            size = max(_GROUP_SCORES // len(self.tags) // len(sentences[fitting[0]]), 1)
            group, fitting = fitting[:size], fitting[size:]
            parses.update(zip(group, self._parse_group([sentences[index] for index in group]), strict=True))
        return [
            parses.get(index) or self._flat(words, "too_long" if words else "empty")
            for index, words in enumerate(sentences)
        ]

    def _chart_size(self, length: int, batch: int) -> int:
        # The last row's padding reads on past its end, by less than one row.
        return int(chart.row_offsets(length, batch)[-1]) * len(self.compiled.symbols) + length * batch + LANES

    def _chart(self, size: int) -> Floats:
        if len(getattr(self._local, "chart", ())) < size:
            self._local.chart = None
            memory = np.zeros(size + LANES, np.float32)
            self._local.chart = memory[-memory.ctypes.data % 64 // 4 :]  # Start on a cache line.
        scores: Floats = self._local.chart
        return scores

    def _parse_group(self, sentences: list[Sequence[str]]) -> Iterator[Parse]:
        """Parse sentences that come longest first."""
        row_of = {word: row for row, word in enumerate({word for words in sentences for word in words})}
        exact = self.lexicon.emissions(list(row_of))
        emissions, rules, root = exact.astype(np.float32), self.compiled.rules, self.compiled.root
        done = 0
        while done < len(sentences):
            length = len(sentences[done])
            batch = 1 << max(_BATCH_WORDS // length, 1).bit_length() - 1
            while batch > 1 and self._chart_size(length, batch) * 4 > _BATCH_BYTES:
                batch //= 2
            members = sentences[done : done + batch]
            done, batch = done + batch, len(members)
            ids = np.zeros((length, batch), np.int64)  # No span of a shorter sentence reaches its padding.
            for lane, words in enumerate(members):
                ids[: len(words), lane] = [row_of[word] for word in words]
            rows, scores = chart.row_offsets(length, batch), self._chart(self._chart_size(length, batch))
            chart.fill(rules, emissions, ids.ravel(), batch, rows, scores)
            for lane, words in enumerate(members):
                steps = chart.trace(rules, emissions, ids.ravel(), batch, rows, scores, root, lane, len(words))
                yield self._build(steps, words, exact[ids[:, lane]]) if steps else self._flat(words, "no_parse")

    def _build(self, steps: list[int], words: Sequence[str], emissions: Doubles) -> Parse:
        """Replay a leftmost derivation. A symbol without a label hands its children to its parent."""
        labels, weights = self.compiled.labels, self.compiled.log_probabilities
        pending, total, position = [self.compiled.root], 0.0, 0
        children: list[Tree | str] = []
        opened: list[tuple[str, int, int]] = []  # Label, first child, and the depth of `pending` that closes it.
        for step in steps:
            symbol = pending.pop()
            if (label := labels[symbol]) is not None:
                opened.append((label, len(children), len(pending)))
            if step != chart.WORD:
                left, right = self._children[step]
                pending += (right, left) if right >= 0 else (left,)
                total += weights[step]
                continue
            children.append(words[position])
            total += emissions.item(position, symbol)
            position += 1
            while opened and opened[-1][2] == len(pending):
                label, first, _ = opened.pop()
                children[first:] = [Tree(label, tuple(children[first:]))]
        assert isinstance(children[0], Tree)
        return Parse(children[0], total, "ok")

    def _flat(self, words: Sequence[str], status: Status) -> Parse:
        """Every word under the start symbol, with the tag that is likeliest out of context."""
        distinct, labels, size = list(set(words)), self.compiled.labels, max(_GROUP_SCORES // len(self.tags), 1)
        nodes = {}
        for start in range(0, len(distinct), size):
            some = distinct[start : start + size]
            scores = self.lexicon.emissions(some) + self.lexicon.priors
            for word, tag, score in zip(some, scores.argmax(axis=1), scores.max(axis=1), strict=True):
                nodes[word] = Tree((score > -np.inf and labels[tag]) or UNKNOWN_TAG, (word,))
        label = labels[self.compiled.root] or self.grammar.start
        return Parse(Tree(label, tuple(map(nodes.__getitem__, words))), None, status)
