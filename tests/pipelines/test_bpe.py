import json
import shutil

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import sentencepiece

from corpusmill.core import load
from corpusmill.core.bpe import subword_tokenizer
from corpusmill.core.bpe.documents import document_texts
from corpusmill.core.bpe.settings import BpeOptions
from corpusmill.core.bpe.word_counts import count_table
from corpusmill.core.errors import InputError
from corpusmill.core.text.blocks import Documents, TextBlock
from corpusmill.pipelines import BpeDecode, BpeEncode, BpeTrain, Tokenize

LINES = ["The miller's  daughter\tsang. ", "", " Grüße, 世界 🦉", "<s> is text"]


@pytest.fixture(scope="module")
def model(examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bpe") / "model"
    BpeTrain(inputs=examples / "corpus.txt", output=folder, vocab_size=600).run()
    return folder


@pytest.fixture
def text(tmp_path):
    (tmp_path / "text.txt").write_text("\n".join(LINES), "utf-8")
    return tmp_path / "text.txt"


def merges(folder):
    return load(folder).table("merges").to_pylist()


def test_encoding_equals_the_library_and_decodes(corpusmill, model, text, tmp_path):
    assert corpusmill("export", model, tmp_path / "ours.model", "--to", "sentencepiece")[0] == 0
    expected = sentencepiece.SentencePieceProcessor(str(tmp_path / "ours.model")).encode(LINES)
    for source in (model, tmp_path / "ours.model"):
        summary = json.loads(corpusmill("bpe", "encode", text, "--model", source, "-o", tmp_path / "ids", "--json")[1])
        rows = duckdb.sql(f"SELECT id, ids FROM '{tmp_path}/ids/documents/*.parquet'").fetchall()
        assert rows == [(f"text.txt:{line}", ids) for line, ids in enumerate(expected, 1)]
        tokens = [token for ids in expected for token in ids]
        assert summary["bytes_per_token"] == len("".join(LINES).encode()) / len(tokens)
        assert summary["tokens_per_word"] == len(tokens) / 10
        assert summary["fallback_rate"] == sum(3 <= token < 259 for token in tokens) / len(tokens) > 0
    BpeDecode(encoded=tmp_path / "ids", model=model, output=tmp_path / "back").run()
    assert load(tmp_path / "back").table("documents")["text"].to_pylist() == LINES


def test_order_and_blocks_change_nothing_and_a_cut_equals_a_smaller_run(corpusmill, examples, model, tmp_path):
    lines = (examples / "corpus.txt").read_text("utf-8").splitlines()[::-1]
    for shard in range(3):
        (tmp_path / f"{shard}.txt").write_text("\n".join(lines[shard::3]), "utf-8")
    BpeTrain(inputs=tmp_path / "*.txt", output=tmp_path / "small", vocab_size=500).run(["--block_bytes=700"])
    corpusmill("export", model, tmp_path / "cut.json", "--to", "huggingface", "--vocab-size", 500)
    corpusmill("export", tmp_path / "small", tmp_path / "small.json", "--to", "huggingface")
    assert (tmp_path / "cut.json").read_bytes() == (tmp_path / "small.json").read_bytes()
    assert merges(tmp_path / "small") == merges(model)[:-100]


@pytest.mark.parametrize("style", ["sentencepiece", "byte"])
def test_word_counts_train_as_their_text_does(style, tmp_path):
    counts = {"low": 5, "lowest": 2, "newer,": 6, "wider": 3}
    start = " " if style == "byte" else ""
    (tmp_path / "a.txt").write_text("".join(f"{start}{word}\n" * count for word, count in counts.items()))
    (tmp_path / "a.tsv").write_text("".join(f"{word}\t{count}\n" for word, count in counts.items()))
    summary = BpeTrain(inputs=tmp_path / "a.txt", output=tmp_path / "text", style=style).run()
    assert "Stopped early" in summary["note"]
    Tokenize(inputs=tmp_path / "a.txt", output=tmp_path / "tokens", tokenizer="whitespace").run()
    for source in ("a.tsv", "tokens"):
        BpeTrain(inputs=tmp_path / source, output=tmp_path / "table", style=style, word_counts=True).run()
        assert merges(tmp_path / "table") == merges(tmp_path / "text")


def test_a_tokenised_corpus_is_its_tokens_with_spaces_between(model, tmp_path):
    (tmp_path / "a.txt").write_text("The mill, again\n")
    Tokenize(inputs=tmp_path / "a.txt", output=tmp_path / "tokens").run()
    BpeEncode(inputs=tmp_path / "tokens", model=model, output=tmp_path / "ids").run()
    assert load(model).decode(load(tmp_path / "ids").table("documents")["ids"]) == ["The mill , again"]


def read_table(path):
    found = count_table(str(path), BpeOptions())
    return dict(zip(found.words.to_pylist(), found.counts[:, 0].tolist(), strict=True))


@pytest.mark.parametrize(
    "content",
    [
        "null\t3000000000\n007\t2",
        '\ufeffWord;Count\r\n"null";3000000000\r\n;\r\n007;2\r\n',
        "word,count\nnull,2999999999\n007,2\nnull,1\nrare,0\n",
        "count\tword\tnote\r3000000000.0\tnull\tx\r2\t007\ty\r",
        "null 3000000000\n\n007  2 \n",
    ],
)
def test_word_count_tables_are_read_as_people_save_them(content, tmp_path):
    (tmp_path / "counts.txt").write_text(content, "utf-8")
    assert read_table(tmp_path / "counts.txt") == {" null": 3_000_000_000, " 007": 2}


@pytest.mark.parametrize("content", ["a\t1\nb\t-2", "a\t1\nb\t2.5", "a,1\nb,1,000", "a\t1\nb", "a\t1\nb\tc"])
def test_a_bad_row_of_counts_is_named(content, tmp_path):
    (tmp_path / "counts.txt").write_text(content)
    with pytest.raises(InputError, match=r"counts\.txt, line 2"):
        read_table(tmp_path / "counts.txt")


def test_word_counts_in_parquet(tmp_path):
    pq.write_table(pa.table({"Word": ["ab"], "count": pa.array([7], pa.int8())}), tmp_path / "good.parquet")
    pq.write_table(pa.table({"text": ["ab"]}), tmp_path / "bad.parquet")
    assert read_table(tmp_path / "good.parquet") == {" ab": 7}
    with pytest.raises(InputError, match="needs a column"):
        read_table(tmp_path / "bad.parquet")


def test_a_document_keeps_its_line_ends():
    block = TextBlock(0, pa.array(["a", "", "b", "c"], pa.large_string()), Documents.named(pa.array(["x", "y", "z"])))
    block = block._replace(documents=block.documents._replace(offsets=pa.array([0, 3, 3, 4]).to_numpy()))
    assert document_texts(block).to_pylist() == ["a\n\nb", "", "c"]


def test_a_model_is_the_tokeniser_of_other_jobs(model, text, tmp_path):
    shutil.copytree(model, tmp_path / "copy")
    Tokenize(inputs=text, output=tmp_path / "counts", tokenizer=tmp_path / "copy").run()
    shutil.rmtree(tmp_path / "copy")
    pieces = subword_tokenizer(str(model))(pa.array(LINES)).to_lists().to_pylist()
    assert load(tmp_path / "counts").summary["tokens"] == sum(map(len, load(model).encode(LINES)))
    assert load(tmp_path / "counts").tokenize(LINES).to_lists().to_pylist() == pieces


def test_tokens_for_other_jobs_hold_no_tab(text, tmp_path):
    BpeTrain(inputs=text, output=tmp_path / "model").run()
    assert subword_tokenizer(str(tmp_path / "model"))(pa.array(["\t"])).to_lists().to_pylist() == [["▁", "<tab>"]]


def test_mistakes_are_messages(corpusmill, model, text, tmp_path):
    (tmp_path / "blank.txt").write_text("\n \n")
    (tmp_path / "empty.txt").write_text("")
    BpeTrain(inputs=text, output=tmp_path / "other", style="byte").run()
    BpeEncode(inputs=text, model=model, output=tmp_path / "ids").run()
    out = ("-o", tmp_path / "out")
    for arguments, message in [
        (("bpe", "train", tmp_path / "blank.txt", *out), "no text"),
        (("bpe", "train", tmp_path / "empty.txt", *out), "no tokens"),
        (("bpe", "encode", tmp_path / "empty.txt", "--model", model, *out), "no text"),
        (("bpe", "encode", text, "--model", text, *out), "not a SentencePiece model"),
        (("bpe", "encode", text, "--model", tmp_path / "ids", *out), "kind bpe"),
        (("bpe", "decode", tmp_path / "ids", "--model", tmp_path / "other", *out), "did not encode"),
        (("export", model, tmp_path / "out", "--to", "huggingface", "--vocab-size", 601), "600 pieces"),
    ]:
        code, _, error = corpusmill(*arguments)
        assert code in (2, 3)
        assert message in " ".join(error.split())
        assert not (tmp_path / "out").exists()
