"""Stop words, lemmas and stems. Each function takes a block's distinct words."""

import functools
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.core.arrays import Flags
from corpusmill.core.text.patterns import change_where
from corpusmill.core.text.words import lowercase


def is_content(words: pa.Array, stop_words: list[str]) -> Flags:
    """Whether each word is not a stop word. Case, and the shape of an apostrophe, do not matter."""

    def folded(some: pa.Array) -> pa.Array:
        return pc.replace_substring(lowercase(some), "’", "'")

    stopped = pc.is_in(folded(words), folded(pa.array(stop_words, words.type)))
    wanted: Flags = ~stopped.to_numpy(zero_copy_only=False)
    return wanted


def stems(words: pa.Array, algorithm: str) -> pa.Array:
    import Stemmer

    # A stemmer serves one thread. Its cache is off, since no word comes twice.
    return _change_words(words, Stemmer.Stemmer(algorithm, 0).stemWords)


def lemmas(words: pa.Array, language: str) -> pa.Array:
    return _change_words(words, lambda some: list(map(_lemmatizer(language), some)))


@functools.lru_cache(maxsize=2)
def _lemmatizer(language: str) -> Callable[[str], str]:
    import simplemma

    return functools.lru_cache(1 << 19)(functools.partial(simplemma.Lemmatizer(0).lemmatize, lang=language))


def _change_words(words: pa.Array, change: Callable[[list[str]], list[str]]) -> pa.Array:
    """Numbers, URLs, hashtags and markers such as <unk> are left alone, as is a word that would vanish."""

    def changed(some: pa.Array) -> pa.Array:
        new = pa.array(change(pc.replace_substring(some, "’", "'").to_pylist()), some.type)
        return pc.if_else(pc.match_substring_regex(new, r"^\S+$"), new, some)

    return change_where(words, pc.match_substring_regex(words, r"^\pL[\pL\pM'’-]{0,99}$"), changed)
