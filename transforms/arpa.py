"""Importing an ARPA file: one worker cuts it up and reads the words, and all parse the rest and build the tries."""

from collections.abc import Iterator
from typing import Any

import apache_beam as beam
import numpy as np

from corpusmill.core.artifact.parts import Part
from corpusmill.core.errors import InputError
from corpusmill.core.lm import arpa_import as arpa
from corpusmill.core.lm.model import vocabulary_table
from corpusmill.core.lm.records import plan_partitions
from corpusmill.core.lm.vocabulary import END, START
from corpusmill.core.ngrams.records import Windows
from corpusmill.core.ngrams.trie import PAD
from corpusmill.transforms.lm import trie_outputs
from corpusmill.transforms.ngrams import NgramFacts
from corpusmill.transforms.plumbing import Exchange, Fan
from corpusmill.transforms.workspace import Workspace


class ImportArpa(beam.PTransform):
    """An ARPA file to what `TrainLanguageModel` gives. Its facts hold the sizes that the file declares."""

    def __init__(self, path: str) -> None:
        super().__init__()
        self._path = path

    def expand(self, begin: Any) -> Any:
        path, workspace = self._path, Workspace.of(begin)

        def cut(_: Any) -> Iterator[Any]:
            header, unigrams, sections = b"", [], []
            for section in arpa.read_sections(path):
                if section.order == 0:
                    header += section.text
                elif section.order > len(arpa.declared_sizes(path, header)):
                    raise InputError(
                        f"{path} has {section.order}-grams, which its header does not list. Add them there."
                    )
                elif section.order == 1:
                    unigrams.append(arpa.parse(section))
                else:
                    sections.append(workspace.scratch.stow(section))
            sizes = arpa.declared_sizes(path, header)
            arpa.require_size(path, 1, sizes[0], sum(len(piece.logs) for piece in unigrams))
            vocabulary, logs, backoffs = arpa.read_unigrams(path, unigrams)
            # The file has no counts, so a word's probability stands for its share of the n-grams.
            shares = 10.0 ** logs.astype(np.float64) + 1 / len(logs)
            shares[START] = shares[END]
            masses = np.ceil(shares / shares.sum() * sum(sizes)).astype(np.int64)
            partitions = plan_partitions(masses, len(sizes), workspace.partition_rows(sum(sizes)))
            plan = workspace.scratch.stow((vocabulary, partitions, sizes, logs, backoffs))
            return ((plan, section) for section in (None, *sections))

        def scatter(task: Any) -> Iterator[tuple[int, Any]]:
            vocabulary, partitions, sizes, logs, backoffs = task[0].shared()
            if task[1] is None:
                ngrams = np.arange(len(logs), dtype=np.int32)[None]
                yield from ((key, (task[0], None)) for key in range(-1, len(partitions)))
            else:
                entries = arpa.parse(task[1].open())
                ngrams, logs, backoffs = arpa.look_up_words(path, entries, vocabulary), entries.logs, entries.backoffs
            windows = Windows.of(arpa.make_records(ngrams, logs, backoffs, len(sizes)))
            for partition, _, records in partitions.route(windows):
                columns, pieces = records.columns, partitions.pieces_of(partition)
                yield partition, (task[0], columns)
                if partition == pieces[0]:
                    yield from ((piece, (task[0], columns[:, columns[1] == PAD])) for piece in pieces[1:])

        def build(partition: int, pieces: list[Any]) -> Iterator[Any]:
            vocabulary, partitions, sizes, logs, _ = pieces[0][0].shared()
            if partition < 0:
                yield Part("vocabulary", 0, vocabulary_table(vocabulary, logs))
                yield NgramFacts({"vocabulary": len(logs), "ngrams": sizes}, {"partitions": partitions.bounds.tolist()})
                return
            nothing = np.zeros((len(sizes) + 1, 0), np.int32)
            columns = np.concatenate([nothing if piece is None else piece for _, piece in pieces], axis=1)
            repeats = partitions.pieces_of(partition)[0] != partition
            yield from trie_outputs(arpa.build_trie(path, columns), partition, len(sizes), repeats_bigrams=repeats)

        return begin | "parse" >> Fan(cut) | "build" >> Exchange(scatter, build)
