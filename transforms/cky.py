"""Training, running and scoring the CKY parser."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa

from corpusmill.core.artifact.parts import Part
from corpusmill.core.cky import MAX_LENGTH, evalb
from corpusmill.core.cky.grammar import Grammar
from corpusmill.core.cky.heads import is_projective
from corpusmill.core.cky.model import GrammarFile, PcfgModel
from corpusmill.core.cky.notation import undefined_symbols
from corpusmill.core.cky.parsed import parsed_rows
from corpusmill.core.cky.parser import Parse
from corpusmill.core.cky.training import Annotation, Production, count_productions, estimate, read_treebank
from corpusmill.core.errors import InputError
from corpusmill.core.scratch import Parcel
from corpusmill.core.text.blocks import Documents, TokenBlock, Tokens
from corpusmill.core.treebank.brackets import format_tree, parse_tree
from corpusmill.core.treebank.conventions import tokenizer_for
from corpusmill.transforms.plumbing import Gather, Process
from corpusmill.transforms.reading import Paths
from corpusmill.transforms.treebank import ReadTreebank, TreebankBlock
from corpusmill.transforms.workspace import Workspace

_UNDEFINED_SHOWN = 20


class ReadTrees(ReadTreebank):
    """Bracket files as `TreebankBlock`s of (line, normalised tree). Trees travel as text, which has no depth."""

    def __init__(self, inputs: Paths, *, block_items: int = 2000) -> None:
        super().__init__(inputs, _tree_texts, block_items=block_items)


class LearnGrammar(beam.PTransform):
    """The blocks of `ReadTrees` to the `Part`s of the tables `rules` and `lexicon`, and dicts of figures."""

    def __init__(self, annotation: Annotation | None = None) -> None:
        super().__init__()
        self._annotation = annotation or Annotation()

    def expand(self, blocks: Any) -> Any:
        scratch, annotation = Workspace.of(blocks).scratch, self._annotation

        def count(block: TreebankBlock) -> Iterator[tuple[int, Parcel]]:
            trees = [tree for _, text in block.items if (tree := parse_tree(text)).children]
            yield len(trees), scratch.stow(count_productions(trees, annotation))

        def divide(counted: list[tuple[int, Parcel]]) -> Iterator[Any]:
            counts: Counter[Production] = Counter()
            for _, parcel in counted:
                counts.update(parcel.open())
            if not counts:
                raise InputError("The treebanks hold no tree with words in it. Check the paths.")
            tokens = sum(count for production, count in counts.items() if production.word)
            yield {"sentences": sum(size for size, _ in counted), "tokens": tokens}
            yield from grammar_parts(estimate(counts))

        return blocks | "count" >> Process(count) | "estimate" >> Gather(divide)


def grammar_parts(grammar: Grammar) -> Iterator[Any]:
    """What a `pcfg` artifact holds."""
    words, undefined = grammar.lexicon["word"].unique().to_pylist(), undefined_symbols(grammar)
    yield Part("rules", 0, grammar.rules)
    yield Part("lexicon", 0, grammar.lexicon)
    yield {
        "start": grammar.start,
        "symbols": len({*grammar.rules["parent"].to_pylist(), *grammar.lexicon["tag"].to_pylist()}),
        "rules": len(grammar.rules),
        "vocabulary": len(words),
        "tokenizer": tokenizer_for(words),
    } | ({"undefined": undefined[:_UNDEFINED_SHOWN]} if undefined else {})


class _Parsing(beam.PTransform):
    def __init__(self, model: PcfgModel | GrammarFile, *, max_length: int = MAX_LENGTH) -> None:
        super().__init__()
        model.parser.check_length(max_length)
        self._model, self._max_length = model, max_length


class ParseSentences(_Parsing):
    """`TokenBlock`s to the `Part`s of the table `sentences`, and dicts of figures."""

    def expand(self, blocks: Any) -> Any:
        model, max_length = self._model, self._max_length

        def parse(block: TokenBlock) -> Iterator[Any]:
            tokens, parser = block.tokens, model.parser
            words = np.array(tokens.words.to_pylist(), object)
            sentences = [words[tokens.ids[start:end]].tolist() for start, end in pairwise(tokens.offsets)]
            parses = parser.parse(sentences, max_length=max_length)
            unknown = np.array([word not in parser.vocabulary for word in words], np.bool_)
            yield Part("sentences", block.index, parsed_rows(block.documents, tokens, parses))
            yield {
                "documents": block.documents.size,
                "sentences": len(parses),
                "tokens": len(tokens.ids),
                "oov": int(tokens.counts()[unknown].sum()),
            } | _outcomes(parses)

        return blocks | Process(parse)


class ScoreParses(_Parsing):
    """The blocks of `ReadTrees` to `BracketCounts`, dicts of figures, and the `Part`s of `sentences`.

    A sentence without a parse is scored by its flat tree. One that is too long has a row, and is not scored.
    """

    def expand(self, blocks: Any) -> Any:
        model, max_length = self._model, self._max_length

        def score(block: TreebankBlock) -> Iterator[Any]:
            lines, texts = zip(*block.items, strict=True)
            gold = list(map(parse_tree, texts))
            sentences = [tree.words() for tree in gold]
            parses = model.parser.parse(sentences, max_length=max_length)
            counts = [
                evalb.compare(tree, parse.tree) if parse.status in ("ok", "no_parse") else evalb.BracketCounts()
                for tree, parse in zip(gold, parses, strict=True)
            ]
            rows = parsed_rows(Documents.at_lines(block.name, np.array(lines)), Tokens.from_lists(sentences), parses)
            rows = rows.append_column("gold", pa.array(texts, pa.large_string()))
            for name in ("matched", "gold", "predicted"):
                rows = rows.append_column(f"{name}_brackets", [[getattr(one, name) for one in counts]])
            yield Part("sentences", block.index, rows)
            yield evalb.total(counts)
            yield _outcomes(parses)

        return blocks | Process(score)


class CheckProjectivity(beam.PTransform):
    """`TreebankBlock`s of `Sentence`s with heads to the `Part`s of the table `sentences`, and dicts of figures."""

    def expand(self, blocks: Any) -> Any:
        def check(block: TreebankBlock) -> Iterator[Any]:
            found = []
            for sentence in block.items:
                try:
                    if sentence.heads is None:
                        raise InputError("It has no heads. Give CoNLL-U with a number in every HEAD field.")
                    found.append(is_projective(sentence.heads))
                except InputError as error:
                    raise InputError(f"{block.name}, sentence at line {sentence.line}: {error}") from None
            documents = Documents.at_lines(block.name, np.array([sentence.line for sentence in block.items]))
            yield Part("sentences", block.index, pa.table({"document": documents.ids(), "projective": found}))
            yield {"sentences": len(found), "projective": sum(found), "non_projective": found.count(False)}

        return blocks | Process(check)


def _tree_texts(lines: Iterable[str], source: str) -> Iterator[tuple[int, str]]:
    return ((line, format_tree(tree)) for line, tree in read_treebank(lines, source))


def _outcomes(parses: list[Parse]) -> dict[str, int]:
    statuses = Counter(parse.status for parse in parses)
    return {"parsed": statuses["ok"]} | {status: statuses[status] for status in ("no_parse", "too_long", "empty")}
