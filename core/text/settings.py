"""How sentences become tokens. A model stores these settings and applies them itself."""

import os
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, Self

import pydantic

from corpusmill.core import storage
from corpusmill.core.settings import Settings

TOKENIZERS = {
    "words": "words:split_words",
    "whitespace": "whitespace:split_whitespace",
    "tweet": "tweet:split_tweets",
    "treebank": "treebank:split_treebank",
    "char": "characters:split_characters",
    "regex": "patterns:split_regex",
}
"""The function of each named tokeniser, under `corpusmill.core.text`."""
STORED_TOKENIZER = "tokenizer"
"""Where an artifact keeps its copy of the subword model it was made with."""


class Tokenizing(Settings):
    tokenizer: str = "words"
    """words, whitespace, tweet, treebank, char, regex, or the path of a BPE artifact or SentencePiece model."""
    pattern: str | None = None
    """What a token looks like, for the regex tokeniser, in RE2's syntax."""
    lowercase: bool = False
    """Put tokens in lower case."""
    stop_words: str | None = None
    """Drop these words, in any case: a language, such as english, or a file of words."""
    lemmatize: str | None = None
    """Replace words by their dictionary forms in this language: en, de, fr and so on."""
    stem: str | None = None
    """Replace words by their stems, in lower case: porter, or a Snowball language such as english."""

    @pydantic.field_validator("tokenizer", mode="before")
    @classmethod
    def _name_or_path(cls, value: Any) -> Any:
        if isinstance(value, str) and value in TOKENIZERS:
            return value
        if isinstance(value, os.PathLike) or "/" in str(value) or os.path.exists(str(value)):
            return storage.absolute(value)
        raise ValueError(f"choose from {', '.join(TOKENIZERS)}, or give the path of a subword model")

    @pydantic.field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        if pattern is not None:
            import pyarrow as pa
            import pyarrow.compute as pc

            from corpusmill.core.text.patterns import for_unicode

            try:
                pc.match_substring_regex(pa.array([""]), for_unicode(pattern))
            except pa.ArrowInvalid as error:
                raise ValueError(f"{error}. RE2 has no look-around and no back-references") from None
            if r"\C" in pattern.replace("\\\\", ""):
                raise ValueError(r"\C could cut a character in two. Use a point")
        return pattern

    @pydantic.field_validator("stop_words", mode="before")
    @classmethod
    def _as_words(cls, value: Any) -> Any:
        """The words themselves, each followed by a line break, so that a model needs neither file nor library."""
        if isinstance(value, os.PathLike) or (isinstance(value, str) and "\n" not in value):
            value = _stop_words(os.fspath(value))
        is_list = isinstance(value, list | tuple | set | frozenset)
        return "".join(f"{word}\n" for word in sorted(set(value))) or None if is_list else value

    @pydantic.field_validator("lemmatize")
    @classmethod
    def _has_dictionary(cls, language: str | None) -> str | None:
        if language is None:
            return None
        from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

        return _one_of(language.lower(), SUPPORTED_LANGUAGES)

    @pydantic.field_validator("stem")
    @classmethod
    def _has_stemmer(cls, name: str | None) -> str | None:
        if name is None:
            return None
        import Stemmer

        return _one_of("english" if name.lower() == "snowball" else name.lower(), Stemmer.algorithms())

    @pydantic.model_validator(mode="after")
    def _fit_together(self) -> Self:
        if (self.tokenizer == "regex") != bool(self.pattern):
            raise ValueError("--tokenizer regex and --pattern go together. Give both or neither")
        if self.subword_model and (self.stop_words or self.lemmatize or self.stem):
            raise ValueError("stop words, lemmas and stems are for words, not subword pieces. Give another --tokenizer")
        return self

    @property
    def subword_model(self) -> str | None:
        return None if self.tokenizer in TOKENIZERS else self.tokenizer

    @classmethod
    def stored_in(cls, artifact: str, stored: dict[str, Any]) -> Self:
        """The settings in an artifact's manifest, where a subword model's path is relative to the artifact."""
        name = stored.get("tokenizer", "words")
        return cls(**stored | {"tokenizer": name if name in TOKENIZERS else f"{artifact}/{name}"})


def _one_of(name: str, names: Iterable[str], otherwise: str = "") -> str:
    if name not in names:
        raise ValueError(f"choose from {', '.join(sorted(names))}{otherwise}")
    return name


def _stop_words(source: str) -> Sequence[str]:
    """A file's words, apart from lines of comment, or NLTK's list for a language, which bm25s ships."""
    path = storage.absolute(source)
    if os.path.isfile(path) or not storage.is_local(path):
        try:
            text = unicodedata.normalize("NFC", storage.read_bytes(path).decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise ValueError("the file is not UTF-8. Save it as UTF-8") from None
        words = (word for line in text.splitlines() if not line.startswith("# ") for word in line.split())
        return [part for word in words for part in (word.split(",") if word.strip(",") else [word]) if part]
    from bm25s import stopwords

    lists = {name[10:].lower(): words for name, words in vars(stopwords).items() if name.startswith("STOPWORDS_")}
    lists["english"] = lists["en"] = lists.pop("en_plus")
    found: Sequence[str] = lists[_one_of(source.lower(), lists, ", or give the path of a file of words")]
    return found
