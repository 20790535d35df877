"""Training, running and scoring the HMM tagger."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam
import numpy as np

from corpusmill.core.artifact.parts import Part
from corpusmill.core.hmm.counts import LEXICON, TRIGRAMS, Counts, choose_classes, count_trigrams, count_words, table_of
from corpusmill.core.hmm.evaluation import evaluate
from corpusmill.core.hmm.model import HmmModel
from corpusmill.core.hmm.tagged import tagged_rows
from corpusmill.core.scratch import Parcel
from corpusmill.core.text.blocks import Documents, TokenBlock
from corpusmill.core.treebank.conventions import tokenizer_for
from corpusmill.transforms.plumbing import Fan, Gather, Process
from corpusmill.transforms.treebank import TreebankBlock
from corpusmill.transforms.workspace import Workspace


class CountTags(beam.PTransform):
    """`TreebankBlock`s of `Sentence`s to the `Part`s of the tables `lexicon` and `trigrams`, and a dict of figures.

    The first pass counts words, which decides the states. The second counts trigrams of states.
    """

    def expand(self, blocks: Any) -> Any:
        scratch = Workspace.of(blocks).scratch

        def words(block: TreebankBlock) -> Iterator[list[Parcel]]:
            yield scratch.stow_all([block.items, count_words(block.items)])

        def plan(counted: list[list[Parcel]]) -> Iterator[tuple[Parcel, Parcel]]:
            lexicon = _add_up(counts for _, counts in counted)
            shared = scratch.stow((choose_classes(lexicon), scratch.stow(lexicon)))
            return ((sentences, shared) for sentences, _ in counted)

        def trigrams(task: tuple[Parcel, Parcel]) -> Iterator[tuple[int, Parcel, Parcel]]:
            sentences, (own, lexicon) = task[0].open(), task[1].shared()
            yield len(sentences), scratch.stow(count_trigrams(sentences, own)), lexicon

        def tabulate(counted: list[tuple[int, Parcel, Parcel]]) -> Iterator[Any]:
            lexicon = counted[0][2].open()
            vocabulary = {word for word, _ in lexicon}
            yield Part("lexicon", 0, table_of(lexicon, LEXICON))
            yield Part("trigrams", 0, table_of(_add_up(counts for _, counts, _ in counted), TRIGRAMS))
            yield {
                "sentences": sum(size for size, _, _ in counted),
                "tokens": lexicon.total(),
                "vocabulary": len(vocabulary),
                "tags": len({tag for _, tag in lexicon}),
                "tokenizer": tokenizer_for(vocabulary),
            }

        planned = blocks | "count words" >> Process(words) | "count trigrams" >> Fan(plan)
        return planned | "trigrams" >> Process(trigrams) | "tabulate" >> Gather(tabulate)


class TagSentences(beam.PTransform):
    """`TokenBlock`s to the `Part`s of the table `sentences`, and dicts of figures."""

    def __init__(self, model: HmmModel, *, exact: bool = False) -> None:
        super().__init__()
        self._model, self._exact = model, exact

    def expand(self, blocks: Any) -> Any:
        model, exact = self._model, self._exact

        def tag(block: TokenBlock) -> Iterator[Any]:
            tokens = block.tokens
            tagging = model.tagger.tag_tokens(tokens, exact=exact)
            yield Part("sentences", block.index, tagged_rows(model.tagger, block.documents, tokens, tagging))
            yield {
                "documents": block.documents.size,
                "sentences": len(tagging.cut),
                "tokens": len(tokens.ids),
                "oov": int(tokens.counts()[~tagging.known].sum()),
                "cut": int(tagging.cut.sum()),
            }

        return blocks | Process(tag)


class ScoreTags(beam.PTransform):
    """`TreebankBlock`s of `Sentence`s to `Evaluation`s, and the `Part`s of `sentences` with a column `gold`."""

    def __init__(self, model: HmmModel, *, exact: bool = False) -> None:
        super().__init__()
        self._model, self._exact = model, exact

    def expand(self, blocks: Any) -> Any:
        model, exact = self._model, self._exact

        def score(block: TreebankBlock) -> Iterator[Any]:
            evaluation, tokens, tagging, gold = evaluate(model.tagger, block.items, exact=exact)
            documents = Documents.at_lines(block.name, np.array([sentence.line for sentence in block.items]))
            rows = tagged_rows(model.tagger, documents, tokens, tagging)
            yield Part("sentences", block.index, rows.append_column("gold", gold))
            yield evaluation

        return blocks | Process(score)


def _add_up(parcels: Iterable[Parcel]) -> Counts:
    total: Counts = Counter()
    for parcel in parcels:
        total.update(parcel.open())
    return total
