"""On skewed text, elements and one key's values stay within the sizes of work. Runners limit both."""

import numpy as np
import pytest

from corpusmill.core.packing import pack
from corpusmill.core.scratch import Scratch
from corpusmill.pipelines import Collocations, LmTrain, Ngrams, Pmi, Tfidf, runners
from corpusmill.transforms import plumbing
from corpusmill.transforms.reading import ReadText
from corpusmill.transforms.text import Tokenize
from corpusmill.transforms.tokenize import NumberTokens

BLOCK_BYTES, PARTITION_ROWS = 1 << 16, 1 << 13
FLAGS = [f"--block_bytes={BLOCK_BYTES}", f"--partition_rows={PARTITION_ROWS}", "--direct_num_workers=1"]


@pytest.fixture(scope="module")
def skewed(tmp_path_factory):
    """400,000 words. Every third is `the`, and the others are drawn from 300."""
    words = np.char.add("w", np.random.default_rng(0).integers(300, size=(40_000, 10)).astype(str))
    words[:, ::3] = "the"
    path = tmp_path_factory.mktemp("skewed") / "corpus.txt"
    path.write_text("".join(" ".join(line) + "\n" for line in words.tolist()))
    return path


@pytest.fixture
def sizes(tmp_path, monkeypatch):
    """Lists the bytes of each encoded element, and writes those of each key's values to the file `keys`."""
    elements = []
    encode, stow_all, start = plumbing._PackedCoder.encode, Scratch.stow_all, plumbing.Exchange.__init__

    def measured_encode(coder, value):
        elements.append(len(encoded := encode(coder, value)))
        return encoded

    def measured_start(exchange, scatter, gather):
        def measured_gather(key, values):
            with open(tmp_path / "keys", "a") as file:
                print(sum(buffer.nbytes for value in values for buffer in pack(value)), file=file)
            return gather(key, values)

        start(exchange, scatter, measured_gather)

    def as_on_a_cluster(scratch, values, *exchanged):
        return stow_all(scratch, values, *([plumbing.SHUFFLED_BYTES] if exchanged else []))

    monkeypatch.setattr(plumbing._PackedCoder, "encode", measured_encode)
    monkeypatch.setattr(plumbing.Exchange, "__init__", measured_start)
    monkeypatch.setattr(Scratch, "stow_all", as_on_a_cluster)
    return elements


@pytest.mark.parametrize(
    ("job", "settings"), [(Ngrams, {"order": 4}), (LmTrain, {"order": 4}), (Pmi, {}), (Tfidf, {}), (Collocations, {})]
)
def test_elements_and_keys_are_bounded(job, settings, skewed, sizes, tmp_path):
    """Unsplit, the n-grams after `the` would be some 2 MB under one key."""
    job(inputs=skewed, output=tmp_path / "out", tokenizer="whitespace", **settings).run(FLAGS)
    assert max(sizes) <= BLOCK_BYTES
    assert np.loadtxt(tmp_path / "keys").max() <= 48 * PARTITION_ROWS


def test_every_shuffle_uses_the_packed_coder(examples):
    with runners.prepared([]) as built:
        built | ReadText(examples / "corpus.txt") | Tokenize() | NumberTokens()
        graph, context = built.to_runner_api(return_context=True)
    groups = [step for step in graph.components.transforms.values() if step.unique_name.endswith("/group")]
    coders = {str(context.coders[graph.components.pcollections[step.outputs["None"]].coder_id]) for step in groups}
    assert coders == {"TupleCoder[VarIntCoder, IterableCoder[_PackedCoder]]"}


def test_a_large_value_stays_out_of_the_shuffle(tmp_path):
    value = np.arange(plumbing.SHUFFLED_BYTES)
    (parcel,) = Scratch(str(tmp_path)).stow_all([value], plumbing.SHUFFLED_BYTES)
    assert sum(buffer.nbytes for buffer in pack(parcel)) < 1000 and np.array_equal(parcel.open(), value)
