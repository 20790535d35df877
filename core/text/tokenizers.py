"""Sentences to tokens, by the settings. Whatever follows the split is done once per distinct word."""

import importlib

import pyarrow as pa

from corpusmill.core.scratch import load_once
from corpusmill.core.text.blocks import Tokens
from corpusmill.core.text.settings import TOKENIZERS, Tokenizing
from corpusmill.core.text.words import lowercase


def tokenize(sentences: pa.Array, settings: Tokenizing) -> Tokens:
    tokens = _split(sentences, settings)
    return tokens.rename(lowercase(tokens.words)) if settings.lowercase else tokens


def _split(sentences: pa.Array, settings: Tokenizing) -> Tokens:
    if settings.subword_model:
        from corpusmill.core.bpe import subword_tokenizer

        return load_once(settings, lambda: subword_tokenizer(settings.tokenizer))(sentences)
    module, _, name = TOKENIZERS[settings.tokenizer].partition(":")
    tokens: Tokens = getattr(importlib.import_module(f"corpusmill.core.text.{module}"), name)(sentences)
    return tokens
