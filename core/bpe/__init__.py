"""Byte-pair encoding: pre-tokens, the merge learner, encoding, and the formats of other tools."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa

    from corpusmill.core.text.blocks import Tokens


def subword_tokenizer(path: str) -> "Callable[[pa.Array], Tokens]":
    """Sentences to pieces, by a `bpe` artifact or anyone's SentencePiece model.

    A tab or line end in a piece is spelled out, since formats such as ARPA separate tokens with them.
    """
    import pyarrow.compute as pc

    from corpusmill.core.bpe.artifact import open_subwords

    model = open_subwords(path)
    names = model.pieces
    for character, name in (("\t", "<tab>"), ("\n", "<lf>"), ("\r", "<cr>")):
        names = pc.replace_substring(names, character, name)
    return lambda sentences: model.tokenize(sentences)._replace(words=names)
