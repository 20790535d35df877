"""A model as the files that SentencePiece, Hugging Face `tokenizers` and tiktoken load."""

import base64
import json
import struct
from collections.abc import Callable
from typing import Any

import regex

from corpusmill.core.bpe.model import BpeModel
from corpusmill.core.bpe.settings import MARK
from corpusmill.core.errors import UsageError


def to_sentencepiece(model: BpeModel) -> bytes:
    """A `.model` that normalises nothing. The library merges by score, so scores fall with the id.

    Field numbers are from `sentencepiece_model.proto`, whose generated classes need a newer protobuf than Beam allows.
    """
    _require(model, "sentencepiece", "A SentencePiece model holds characters, not bytes")
    types, pieces = {"unknown": 2, "control": 3, "special": 4, "fallback": 6}, []
    for number, (piece, kind) in enumerate(zip(model.pieces.to_pylist(), model.kinds, strict=True)):
        pieces.append(
            _message((1, piece.encode()), (2, float(0 if kind in types else -number)), (3, types.get(kind, 1)))
        )
    # TrainerSpec: model_type BPE, vocab_size, user_defined_symbols, byte_fallback.
    specials = ((31, token.encode()) for token in model.special_tokens)
    trainer = _message((3, 2), (4, len(model)), *specials, (35, "fallback" in model.kinds))
    # NormalizerSpec: name, add_dummy_prefix, remove_extra_whitespaces.
    normalizer = _message((1, b"identity"), (3, True), (4, False))
    return _message(*((1, piece) for piece in pieces), (2, trainer), (3, normalizer))


def to_huggingface(model: BpeModel) -> bytes:
    """A `tokenizer.json`."""
    pieces = model.pieces.to_pylist()
    steps = _byte_steps(model) if model.style == "byte" else _sentencepiece_steps(model)
    steps["model"] = {
        "type": "BPE",
        "unk_token": "<unk>" if "unknown" in model.kinds else None,
        "fuse_unk": "unknown" in model.kinds,
        "byte_fallback": "fallback" in model.kinds,
        "ignore_merges": model.style == "sentencepiece" and bool(model.special_tokens),
        "vocab": {piece: number for number, piece in enumerate(pieces)},
        "merges": [[pieces[left], pieces[right]] for left, right, _ in model.merges.tolist()],
    }
    blank: dict[str, Any] = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [],
        "post_processor": None,
    }
    return json.dumps(blank | steps, ensure_ascii=False).encode()


def to_tiktoken(model: BpeModel) -> bytes:
    """A rank file. The format has no place for the special tokens or the pattern, which is GPT-2's."""
    _require(model, "byte", "tiktoken holds bytes, not characters")
    ranked = enumerate(zip(model.contents, model.kinds, strict=True))
    return b"".join(b"%s %d\n" % (base64.b64encode(data), rank) for rank, (data, kind) in ranked if kind != "special")


FORMATS: dict[str, Callable[[BpeModel], bytes]] = {
    "sentencepiece": to_sentencepiece,
    "huggingface": to_huggingface,
    "tiktoken": to_tiktoken,
}


def _require(model: BpeModel, style: str, reason: str) -> None:
    if model.style != style:
        raise UsageError(f"{reason}. Export this model --to huggingface, or train with --style {style}.")


def _message(*fields: tuple[int, int | float | bytes]) -> bytes:
    """Numbered fields in protobuf's wire format."""
    encoded = []
    for number, value in fields:
        if isinstance(value, bytes):
            encoded += [_varint(number << 3 | 2), _varint(len(value)), value]
        elif isinstance(value, float):
            encoded += [_varint(number << 3 | 5), struct.pack("<f", value)]
        else:
            encoded += [_varint(number << 3), _varint(value)]
    return b"".join(encoded)


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


def _byte_steps(model: BpeModel) -> dict[str, Any]:
    level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
    plain = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    added = [{"id": number, "content": token, **plain} for number, token in enumerate(model.special_tokens)]
    return {"added_tokens": added, "normalizer": None, "pre_tokenizer": level, "decoder": level}


def _sentencepiece_steps(model: BpeModel) -> dict[str, Any]:
    """Special tokens are split off and looked up whole. As added tokens, each would put a mark before the next word."""
    mark = [{"type": "Prepend", "prepend": MARK}, {"type": "Replace", "pattern": {"String": " "}, "content": MARK}]
    unmark = [
        {"type": "Replace", "pattern": {"String": MARK}, "content": " "},
        {"type": "ByteFallback"},
        {"type": "Fuse"},
        {"type": "Strip", "content": " ", "start": 1, "stop": 0},
    ]
    specials = "|".join(map(regex.escape, sorted(model.special_tokens, key=len, reverse=True)))
    # Text that spells `<s>` or `<0x41>` must not be looked up whole. No piece spans the ends of its letters.
    reserved = "(?:(?<=<)|(?<=</)|(?<=<0))(?:unk|s|x[A-F]{0,2})(?=[0-9>])"
    split = {"type": "Split", "pattern": {"Regex": f"{specials}|{reserved}"}, "behavior": "Isolated", "invert": False}
    return {
        "normalizer": {"type": "Sequence", "normalizers": mark},
        "pre_tokenizer": split if specials else None,
        "decoder": {"type": "Sequence", "decoders": unmark},
    }
