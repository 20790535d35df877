"""The text of a few scored documents. An artifact holds only their ids, so its corpus is read again."""

import tempfile
from collections.abc import Collection, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core import load, storage
from corpusmill.core.artifact.loaded import Artifact
from corpusmill.core.artifact.manifest import find_manifest
from corpusmill.core.errors import InputError
from corpusmill.core.reading.chunks import text_size
from corpusmill.core.reading.documents import read_records, text_block
from corpusmill.core.reading.files import fingerprint, list_files
from corpusmill.core.reading.scanning import Scanner
from corpusmill.core.reading.settings import Reading
from corpusmill.core.scratch import Scratch
from corpusmill.pipelines.report import scans

_LARGEST_CORPUS, _BLOCK_BYTES = 1 << 28, 1 << 23
_PIECES = 100
"""The sentences or words of a document that are kept, which is more than the page shows."""


def find_texts(artifact: Artifact, ids: Collection[str]) -> dict[str, str]:
    """Nothing, unless the corpus is on this machine, unchanged and small. An id that is not unique has no text."""
    inputs = artifact.settings["inputs"]
    if not (ids and all(map(storage.is_local, inputs))):
        return {}
    try:
        prints = list(map(fingerprint, inputs))
        if not set(prints) <= set(artifact.manifest.inputs) or sum(one.bytes for one in prints) > _LARGEST_CORPUS:
            return {}
        wanted = pa.array(ids, pa.large_string())
        given = Reading.model_fields.keys() & artifact.manifest.given
        reading = Reading(**{name: artifact.settings[name] for name in given})
        found = list(_in_tokens(inputs, wanted) if find_manifest(inputs[0]) else _in_text(inputs, reading, wanted))
    except (InputError, OSError):
        return {}
    names = [name for name, _ in found]
    return {name: text for name, text in found if names.count(name) == 1}


def _places(ids: pa.Array, wanted: pa.Array) -> list[int]:
    return list(pc.indices_nonzero(pc.is_in(ids.cast(wanted.type), wanted))[:_PIECES].to_pylist())


def _in_text(inputs: list[str], reading: Reading, wanted: pa.Array) -> Iterator[tuple[str, str]]:
    files = list_files(inputs)
    if sum(map(text_size, files)) > _LARGEST_CORPUS:
        return
    with tempfile.TemporaryDirectory() as folder:
        scanner = Scanner(reading, reading.fields, _BLOCK_BYTES, Scratch(folder))
        for chunks in scanner.plan(scan for spans in scanner.tasks(files) for scan in scanner.scan(spans)):
            block = text_block(0, read_records(chunks, reading)[0])
            ids, offsets = block.documents.ids(), block.documents.offsets
            for at in _places(ids, wanted):
                yield ids[at].as_py(), " ".join(block.sentences[offsets[at] : offsets[at + 1]][:_PIECES].to_pylist())


def _in_tokens(inputs: list[str], wanted: pa.Array) -> Iterator[tuple[str, str]]:
    for corpus in map(load, inputs):
        found = [
            (part["id"][at].as_py(), part["sentences"][at].values.flatten()[:_PIECES].to_pylist())
            for part in corpus.parts("documents")
            for at in _places(part["id"], wanted)
        ]
        words = scans.column_at(corpus, "vocabulary", "word", (one for _, ids in found for one in ids))
        yield from ((name, " ".join(words[one] for one in ids)) for name, ids in found)
