"""Sentences to tokens, by the settings. Whatever follows the split is done once per distinct word."""

import importlib

import pyarrow as pa

from corpusmill.core.scratch import load_once
from corpusmill.core.text.blocks import Tokens
from corpusmill.core.text.normalizing import is_content, lemmas, stems
from corpusmill.core.text.settings import TOKENIZERS, Tokenizing
from corpusmill.core.text.words import lowercase


def tokenize(sentences: pa.Array, settings: Tokenizing) -> Tokens:
    if settings.subword_model:
        from corpusmill.core.bpe import subword_tokenizer

        # Pieces such as <0xC3> have no lower case, so the text is lowered before it is cut.
        cut = load_once(settings, lambda: subword_tokenizer(settings.tokenizer))
        return cut(lowercase(sentences) if settings.lowercase else sentences)
    tokens = _split(sentences, settings)
    if settings.stop_words:
        tokens = tokens.keep(is_content(tokens.words, settings.stop_words.splitlines()))
    words = lemmas(tokens.words, settings.lemmatize) if settings.lemmatize else tokens.words
    words = lowercase(words) if settings.lowercase or settings.stem else words
    words = stems(words, settings.stem) if settings.stem else words
    return tokens if words is tokens.words else tokens.rename(words)


def _split(sentences: pa.Array, settings: Tokenizing) -> Tokens:
    module, _, name = TOKENIZERS[settings.tokenizer].partition(":")
    split = getattr(importlib.import_module(f"corpusmill.core.text.{module}"), name)
    tokens: Tokens = split(sentences, settings.pattern) if settings.pattern else split(sentences)
    return tokens
