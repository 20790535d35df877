import base64
import io
import random

import pyarrow as pa
import pytest
import sentencepiece
import tiktoken
import tokenizers
from tiktoken_ext.openai_public import r50k_pat_str

from corpusmill.core.bpe.foreign import SentencePieceModel
from corpusmill.core.bpe.formats import to_huggingface, to_sentencepiece, to_tiktoken
from corpusmill.core.bpe.model import BpeModel
from corpusmill.core.bpe.pretokens import count_pretokens
from corpusmill.core.bpe.settings import BpeOptions
from corpusmill.core.bpe.training import train_bpe
from corpusmill.core.errors import InputError, UsageError

SPECIALS = ("<|end|>", "[SEP]", "[SEP]+")
PARTS = [*"     aaabbcé語1.'\t\n\xa0\u3000\u0301あ🙂", "'s", "<s>", "<unk>", "<0x41>", "👩‍👩‍👧", "\r\n", *SPECIALS]


def random_lines(seed, parts):
    generator = random.Random(seed)
    return ["".join(generator.choices(parts, k=generator.randrange(30))) for _ in range(600)]


TRAIN, TEST = random_lines(1, PARTS), random_lines(2, [*PARTS, *"ßЖ🦉\0"])


def train(lines, **settings):
    options = BpeOptions(**{"vocab_size": 900} | settings)
    return train_bpe(count_pretokens(pa.array(lines), options.style, options.special_tokens), options)


def assert_peers_agree(model, lines):
    ids = model.encode(lines)
    lossless = model.style == "byte" or "fallback" in model.kinds
    hugging = tokenizers.Tokenizer.from_str(to_huggingface(model).decode()).compile()
    assert [list(encoding.ids) for encoding in hugging.encode_batch(lines)] == ids
    if model.style == "byte":
        ranks = {base64.b64decode(row.split()[0]): int(row.split()[1]) for row in to_tiktoken(model).splitlines()}
        specials = {token: number for number, token in enumerate(model.special_tokens)}
        peer = tiktoken.Encoding("ours", pat_str=r50k_pat_str, mergeable_ranks=ranks, special_tokens=specials)
        # tiktoken has no rule for a special token that begins another.
        kept = [(line, row) for line, row in zip(lines, ids, strict=True) if "[SEP]+" not in line]
        assert [(line, peer.encode(line, allowed_special="all")) for line, _ in kept] == kept
    else:
        peer = sentencepiece.SentencePieceProcessor(model_proto=to_sentencepiece(model))
        assert peer.encode(lines) == ids
        assert not lossless or peer.decode(ids) == lines
    if lossless:
        assert model.decode(ids) == lines
        assert [hugging.decode(row, skip_special_tokens=False) for row in ids] == lines


@pytest.mark.parametrize("special_tokens", [(), SPECIALS])
@pytest.mark.parametrize("settings", [{}, {"byte_fallback": False}, {"style": "byte"}])
def test_peers_give_our_ids(settings, special_tokens):
    assert_peers_agree(train(TRAIN, special_tokens=special_tokens, **settings), TEST)


@pytest.mark.parametrize("style", ["sentencepiece", "byte"])
def test_peers_give_our_ids_on_real_text(data, style):
    english = pa.input_stream(data / "english/test.txt.zst").read().decode().split("\n")[:4000]
    references = sorted((data / "wmt22").glob("*.ref.A.*"))
    lines = english + [line for path in references for line in path.read_text("utf-8").split("\n")]
    assert_peers_agree(train(lines[::2], style=style, vocab_size=8000), lines[1::2])


def test_tables_give_the_model_back():
    model = train(TRAIN, special_tokens=SPECIALS)
    assert BpeModel.from_tables(model.style, **model.tables()).encode(TEST) == model.encode(TEST)


def test_formats_refuse_the_other_style():
    with pytest.raises(UsageError, match="--style byte"):
        to_tiktoken(train(TRAIN))
    with pytest.raises(UsageError, match="--style sentencepiece"):
        to_sentencepiece(train(TRAIN, style="byte"))


def test_decoding_refuses_ids_of_another_model():
    with pytest.raises(InputError, match="Id 900"):
        train(TRAIN).decode([[5, 900]])


def test_other_peoples_models_run_in_their_library():
    content = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TRAIN), model_writer=content, vocab_size=80, num_threads=1, minloglevel=2
    )
    peer = sentencepiece.SentencePieceProcessor(model_proto=content.getvalue())
    model = SentencePieceModel(content.getvalue(), "theirs.model")
    assert model.encode(TEST) == peer.encode(TEST)
    assert model.decode(model.encode(TEST)) == peer.decode(peer.encode(TEST))
    with pytest.raises(InputError, match=r"notes\.txt is not a SentencePiece model"):
        SentencePieceModel(b"some notes", "notes.txt")
