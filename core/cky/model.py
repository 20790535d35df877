"""Where a parser comes from: the `pcfg` artifact, or a grammar file. Both reach workers by path."""

import functools
from collections.abc import Iterable

import pyarrow as pa

from corpusmill.core.artifact.loaded import Artifact, Sentence
from corpusmill.core.cky import MAX_LENGTH
from corpusmill.core.cky.grammar import Grammar
from corpusmill.core.cky.notation import read_grammar
from corpusmill.core.cky.parser import Parse, Parser
from corpusmill.core.reading.files import fingerprint
from corpusmill.core.scratch import load_once
from corpusmill.core.text.settings import Tokenizing
from corpusmill.core.treebank.conventions import tokenizer_for
from corpusmill.core.treebank.files import stream_lines


class PcfgModel(Artifact):
    @functools.cached_property
    def parser(self) -> Parser:
        return load_once(
            (self.manifest.run, Parser),
            lambda: Parser(Grammar(self.summary["start"], self.table("rules"), self.table("lexicon"))),
        )

    @functools.cached_property
    def text(self) -> Tokenizing:
        return Tokenizing(tokenizer=self.summary["tokenizer"])

    def parse(self, sentence: Sentence, *, max_length: int = MAX_LENGTH) -> Parse:
        """The most probable tree. A sentence is raw text, or a list of words."""
        return self.parse_all([sentence], max_length=max_length)[0]

    def parse_all(self, sentences: Iterable[Sentence], *, max_length: int = MAX_LENGTH) -> list[Parse]:
        """`parse` for a batch, which is much faster than one sentence at a time."""
        return self.parser.parse(self.tokenize(sentences).to_lists().to_pylist(), max_length=max_length)

    def preview(self, limit: int) -> dict[str, pa.Table | str]:
        rules = self.table("rules").sort_by([("probability", "descending")])
        from_start = [parent == self.summary["start"] for parent in rules["parent"].to_pylist()]
        words = self.table("lexicon").sort_by([("count", "descending")])
        return {"rules": rules.filter(pa.array(from_start, pa.bool_()))[:limit], "lexicon": words[:limit]}


class GrammarFile:
    """A CFG or PCFG in NLTK's notation."""

    def __init__(self, path: str) -> None:
        self.path, self._fingerprint = path, fingerprint(path)

    @property
    def parser(self) -> Parser:
        return load_once((self._fingerprint, Parser), lambda: Parser(read_grammar(stream_lines(self.path), self.path)))

    @property
    def text(self) -> Tokenizing:
        return Tokenizing(tokenizer=tokenizer_for(self.parser.grammar.lexicon["word"].to_pylist()))
