"""`embed`, and the queries on words: `neighbours`, `analogy` and `wordsim`."""

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pydantic import Field, PositiveInt

from corpusmill.core import load
from corpusmill.core.artifact.manifest import Manifest
from corpusmill.core.errors import InputError, UsageError
from corpusmill.core.settings import Location, Locations
from corpusmill.core.text.settings import Tokenizing
from corpusmill.pipelines.job import Command, Job, Summary

if TYPE_CHECKING:
    from corpusmill.core.artifact.sink import Sink
    from corpusmill.core.embed.space import WordSpace
    from corpusmill.transforms.artifact import Results


class Embed(Job):
    """Make dense vectors by truncated SVD: of words from a pmi artifact, of terms and documents from a tfidf one."""

    kind = "vectors"
    positional = ("matrix",)
    reads = ("matrix",)

    matrix: Location
    """The folder that pmi or tfidf wrote."""
    output: Location
    """The artifact's folder. An earlier artifact there is replaced."""
    dimensions: int = Field(300, ge=1, le=4096)
    """The length of a vector. A matrix of lower rank gives shorter ones."""
    power: float = Field(0.5, ge=0, le=2)
    """The power of the singular values that scales the dimensions. 1 is the classic SVD, and 0 weighs all alike."""
    fit_words: PositiveInt = 30_000
    """For a pmi matrix: the dimensions are fitted to this many words, the most frequent. All words get a vector."""
    iterations: int = Field(5, ge=1, le=100)
    """Power iterations of the randomised SVD. More come nearer to the exact one."""
    seed: int = Field(0, ge=0, lt=2**32)
    """Seeds the random start."""

    @functools.cached_property
    def loaded(self) -> Any:
        artifact = load(self.matrix)
        if artifact.kind not in ("pmi", "tfidf"):
            raise InputError(f"{self.matrix} is of kind {artifact.kind}. Give a folder that pmi or tfidf wrote.")
        if artifact.kind == "tfidf" and self.fit_words != Embed.model_fields["fit_words"].default:
            raise UsageError("fit_words applies to pmi matrices only. Leave it out.")
        return artifact

    def text(self) -> Tokenizing:
        text: Tokenizing = self.loaded.text
        return text

    def manifest(self) -> Manifest:
        manifest = super().manifest()
        manifest.kind = "lsa" if self.loaded.kind == "tfidf" else self.kind
        return manifest

    def build(self, pipeline: Any, sink: "Sink") -> Any:
        from corpusmill.transforms.embed import Factorize

        return pipeline | Factorize(self.loaded, **self.model_dump(exclude={"matrix", "output"}))

    def summarize(self, results: "Results") -> Summary:
        from corpusmill.transforms.embed import Spectrum

        (spectrum,) = results.of(Spectrum)
        results.details.update(self.loaded.details, singular_values=spectrum.values)
        source = self.loaded.summary
        figures = {key: source[key] for key in ("documents", "tokens", "mean_length", "vocabulary") if key in source}
        return figures | {"dimensions": len(spectrum.values), "explained": round(spectrum.share, 4)}


class _WordQuery(Command):
    artifact: Location
    """The folder that embed, pmi or tfidf wrote."""

    def space(self) -> "WordSpace":
        from corpusmill.core.embed.space import WordSpace

        return WordSpace.open(self.artifact)


class Neighbours(_WordQuery):
    """List the words nearest to a word, by cosine."""

    positional = ("artifact", "word")

    word: str
    """A word of the artifact's vocabulary."""
    limit: PositiveInt = 10
    """How many to list."""

    def run(self, flags: Sequence[str] = ()) -> Summary:
        return {"neighbours": self.space().neighbours(self.word, self.limit)}


class Analogy(_WordQuery):
    """A is to B as C is to what? List the words nearest to B - A + C."""

    positional = ("artifact", "a", "b", "c")

    a: str
    """Such as man."""
    b: str
    """Such as king."""
    c: str
    """Such as woman."""
    limit: PositiveInt = 10
    """How many to list."""

    def run(self, flags: Sequence[str] = ()) -> Summary:
        return {"answers": self.space().analogy(self.a, self.b, self.c, self.limit)}


class Wordsim(_WordQuery):
    """Score word vectors: by Spearman's correlation on word-similarity files, and by accuracy on analogy files."""

    positional = ("artifact", "files")

    files: Locations
    """Files of `word word score` rows, or of `a b c d` rows."""

    def run(self, flags: Sequence[str] = ()) -> Summary:
        import pyarrow as pa

        from corpusmill.core.embed.evaluation import evaluate

        space = self.space()
        rows = [{"file": path.rpartition("/")[2], **evaluate(space, path)} for path in self.files]
        return {"scores": pa.Table.from_pylist(rows)}
