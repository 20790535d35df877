"""The `hmm` artifact: a tagger's counts, from which it is estimated when first used."""

import functools
from collections.abc import Iterable
from itertools import pairwise

import pyarrow as pa

from corpusmill.core.artifact.loaded import Artifact, Sentence
from corpusmill.core.hmm.tagger import Tagger
from corpusmill.core.scratch import load_once
from corpusmill.core.text.settings import Tokenizing


class HmmModel(Artifact):
    @functools.cached_property
    def tagger(self) -> Tagger:
        return load_once(
            (self.manifest.run, Tagger),
            lambda: Tagger(self.table("lexicon"), self.table("trigrams"), self.settings["order"]),
        )

    @functools.cached_property
    def text(self) -> Tokenizing:
        return Tokenizing(tokenizer=self.summary["tokenizer"])

    @property
    def tags(self) -> list[str]:
        return self.tagger.tags[1:]

    def tag(self, sentence: Sentence, *, exact: bool = False) -> list[tuple[str, str]]:
        """Each word with its tag. A sentence is raw text, or a list of words."""
        return self.tag_all([sentence], exact=exact)[0]

    def tag_all(self, sentences: Iterable[Sentence], *, exact: bool = False) -> list[list[tuple[str, str]]]:
        """`tag` for a batch, which is much faster than one sentence at a time."""
        tokens = self.tokenize(sentences)
        words = tokens.to_lists().to_pylist()
        tags = [self.tagger.tags[tag] for tag in self.tagger.tag_tokens(tokens, exact=exact).tags.tolist()]
        bounds = pairwise(tokens.offsets.tolist())
        return [list(zip(row, tags[start:end], strict=True)) for row, (start, end) in zip(words, bounds, strict=True)]

    def preview(self, limit: int) -> dict[str, pa.Table | str]:
        return {name: self.table(name).sort_by([("count", "descending")])[:limit] for name in ("lexicon", "trigrams")}
