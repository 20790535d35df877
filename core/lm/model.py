"""The `lm` artifact, loaded. Partitions are read as queries need them, and about 2 GB of them are kept."""

import functools
import math
import random
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from corpusmill.core.arrays import Doubles, Floats, Ints, Longs, arrow, numbers, whole
from corpusmill.core.artifact.loaded import Artifact, Sentence, read_part
from corpusmill.core.artifact.manifest import Manifest
from corpusmill.core.errors import UsageError
from corpusmill.core.lm.perplexity import add_up, record_offsets, summarize
from corpusmill.core.lm.records import sentence_windows
from corpusmill.core.lm.smoothing import STUPID_FACTOR
from corpusmill.core.lm.trie import Trie
from corpusmill.core.lm.vocabulary import END, START, UNKNOWN_ID, ModelVocabulary
from corpusmill.core.ngrams.partitions import Partitions
from corpusmill.core.ngrams.records import Windows
from corpusmill.core.text.blocks import Tokens

_CACHED_BYTES = 1 << 31
_RUN = 4096


class LanguageModel(Artifact):
    exports = ("arpa",)

    def __init__(self, path: str, manifest: Manifest) -> None:
        super().__init__(path, manifest)
        self.order: int = len(self.summary["ngrams"])
        self.size = sum(file.bytes for file in manifest.files())
        self.gives_probabilities = self.settings.get("smoothing") != "stupid-backoff"
        self._unseen_backoff = 0.0 if self.gives_probabilities else math.log10(STUPID_FACTOR)
        self.partitions = Partitions(np.array(self.details["partitions"]), self.summary["vocabulary"])
        self.trie = functools.lru_cache(max(2, len(self.partitions) * _CACHED_BYTES // self.size))(self.read_trie)

    def score(self, sentence: Sentence) -> float:
        """The log10 probability of a sentence, with its end."""
        return float(self.score_batch([sentence])[0])

    def score_batch(self, sentences: Iterable[Sentence]) -> Doubles:
        tokens = self.tokenize(sentences)
        lengths = np.diff(record_offsets(tokens.offsets))
        owners = np.repeat(np.arange(len(lengths)), lengths)
        totals = np.bincount(owners, self.score_windows(self.windows(tokens)), len(lengths)).astype(np.float64)
        if not lengths.all():
            with np.errstate(divide="ignore"):
                totals[lengths == 0] = np.log10(self._next_weights([START])[END])
        return totals

    def score_tokens(self, sentence: Sentence) -> list[tuple[str, float]]:
        """Each token, and then `</s>`, with its log10 probability."""
        tokens = self.tokenize([sentence])
        scores = self.score_windows(self.windows(tokens)).tolist() or [self.score(sentence)]
        return list(zip([*tokens.to_lists()[0].as_py(), "</s>"], scores, strict=True))

    def perplexity(self, sentences: Iterable[Sentence]) -> float:
        self.require_probabilities()
        windows = self.windows(self.tokenize(sentences))
        if not len(windows.positions):
            raise UsageError("The sentences hold no tokens, so they have no perplexity.")
        totals = add_up(self.score_windows(windows), windows.words())
        return float(summarize(totals | {"documents": 0})["perplexity"] or math.inf)

    def next_words(self, context: Sentence = "", limit: int | None = 10) -> list[tuple[str, float]]:
        """The likeliest words after the opening of a sentence, with their probabilities. No limit gives them all."""
        weights = self._next_weights(self._opening(context))
        floor = -np.partition(-weights, limit)[limit] if limit is not None and limit < len(weights) else 0
        best = np.flatnonzero(weights >= floor)
        best = best[best != START]
        best = best[np.argsort(-weights[best], kind="stable")][:limit]
        return list(zip(self.vocabulary.words.take(arrow(best)).to_pylist(), weights[best].tolist(), strict=True))

    def sample(self, opening: Sentence = "", *, seed: int = 0, max_tokens: int = 100) -> list[str]:
        """The rest of a sentence, drawn at random. It holds no `<unk>`."""
        ids, generator = self._opening(opening), random.Random(seed)
        first = len(ids)
        while len(ids) < first + max_tokens:
            weights = self._next_weights(ids)
            weights[UNKNOWN_ID] = 0
            word = _draw(weights, generator.random())
            if word is None or word == END:
                break
            ids.append(word)
        return [self.vocabulary.words[word].as_py() for word in ids[first:]]

    def preview(self, limit: int) -> dict[str, pa.Table | str]:
        words, probabilities = zip(*self.next_words(limit=limit), strict=True)
        samples = [" ".join(self.sample(seed=seed, max_tokens=25)) for seed in range(min(limit, 3))]
        return {
            "likeliest first words": pa.table({"word": words, "probability": probabilities}),
            "samples": pa.table({"sentence": samples}),
        }

    def export(self, path: str, to: str, **options: Any) -> None:
        from corpusmill.core.lm.arpa_export import write_arpa

        if not self.gives_probabilities:
            raise UsageError(
                f"{self.path} uses stupid back-off, which ARPA cannot express. Train with another smoothing."
            )
        write_arpa(self, path)

    def require_probabilities(self) -> None:
        if not self.gives_probabilities:
            raise UsageError(
                f"{self.path} uses stupid back-off, whose scores are not probabilities, so it has no perplexity. "
                "Train with another smoothing, or use the loaded model's score()."
            )

    @functools.cached_property
    def vocabulary(self) -> ModelVocabulary:
        table = self.table("vocabulary", ["word"])
        no_counts: Longs = np.zeros(0, np.int64)
        return ModelVocabulary(whole(table["word"].cast(pa.large_string())), no_counts, UNKNOWN_ID)

    @functools.cached_property
    def unigrams(self) -> Floats:
        return numbers(self.table("vocabulary", ["log10_probability"])[0])

    def read_trie(self, partition: int, *, ngrams: bool = True) -> Trie:
        contexts = read_part(self.files("contexts")[partition])
        return Trie.from_tables(contexts, read_part(self.files("ngrams")[partition]) if ngrams else None)

    def windows(self, tokens: Tokens) -> Windows:
        return sentence_windows(self.vocabulary.encode(tokens), tokens.offsets, self.order)

    def score_windows(self, windows: Windows) -> Floats:
        scores = np.empty(len(windows.positions), np.float32)
        for partition, rows, records in self.partitions.route(windows):
            scores[rows] = self.score_records(self.trie(partition), records.columns)
        return scores

    def score_records(self, trie: Trie, columns: Ints) -> Floats:
        return trie.score(columns, self.unigrams, self._unseen_backoff)

    def _opening(self, sentence: Sentence) -> list[int]:
        return [START, *self.vocabulary.encode(self.tokenize([sentence])).tolist()]

    @functools.cached_property
    def _unigram_weights(self) -> Doubles:
        return _powers(self.unigrams)

    def _next_weights(self, ids: list[int]) -> Doubles:
        """The probability of every word after these."""
        context = ids[::-1][: self.order - 1]
        if not context:
            return self._unigram_weights.copy()
        trie = self.trie(self.partitions.home(context[0], [*context, -1][1]))
        rows = trie.path(context)
        backoffs = np.array([*trie.backoffs[rows], self._unseen_backoff * (len(context) - len(rows))], np.float64)
        scales = _powers(np.cumsum(backoffs[::-1])[::-1])
        weights: Doubles = self._unigram_weights * scales[0]
        for row, scale in zip(rows, scales[1:], strict=True):
            own = slice(trie.ngram_ends[row - 1], trie.ngram_ends[row])
            weights[trie.words[own]] = _powers(trie.logs[own]) * scale
        return weights


def _powers(logs: Floats | Doubles) -> Doubles:
    return np.asarray(np.exp(logs.astype(np.float64) * math.log(10)))


def _draw(weights: Doubles, share: float) -> int | None:
    """The place where the running sum passes this share of the total. It is found among runs of weights first."""
    sums = np.cumsum([0, *np.add.reduceat(weights, np.arange(0, len(weights), _RUN))])
    if not sums[-1]:
        return None
    run = int(np.searchsorted(sums, share * sums[-1], "right")) - 1
    within = np.cumsum(weights[run * _RUN :][:_RUN])
    rest = min(share * sums[-1] - sums[run], np.nextafter(within[-1], 0))
    return run * _RUN + int(np.searchsorted(within, rest, "right"))


def vocabulary_table(vocabulary: ModelVocabulary, logs: Floats) -> pa.Table:
    return vocabulary.table()[: len(logs)].append_column("log10_probability", arrow(logs))
