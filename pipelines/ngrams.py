"""`ngrams`: read, tokenise, count, write."""

import functools
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, PositiveInt

from corpusmill.core.artifact.manifest import Manifest, find_manifest
from corpusmill.core.errors import UsageError
from corpusmill.core.settings import Location
from corpusmill.core.text.settings import Tokenizing
from corpusmill.pipelines.job import Summary, TokenJob

if TYPE_CHECKING:
    from corpusmill.core.artifact.sink import Sink
    from corpusmill.transforms.artifact import Results

Order = Annotated[int, Field(ge=1, le=16)]


class NgramJob(TokenJob):
    """A job on the n-grams of text, or on those that `ngrams` has already counted."""

    output: Location
    """The artifact's folder. An earlier artifact there is replaced."""
    order: Order = 3
    """The longest n-grams, up to 16."""

    @functools.cached_property
    def counted_inputs(self) -> dict[str, Manifest]:
        manifests = {path: find_manifest(path) for path in self.inputs}
        found = {path: manifest for path, manifest in manifests.items() if manifest and manifest.kind == "ngrams"}
        if found and len(found) < len(manifests):
            raise UsageError(f"{next(iter(found))} holds counts and other inputs do not. Count those first.")
        if found and len(found) < len(self.inputs):
            raise UsageError("An artifact is given twice, and would be counted twice. Give each once.")
        return found

    def text(self) -> Tokenizing:
        if not self.counted_inputs:
            return super().text()
        stored = {path: manifest.text or {} for path, manifest in self.counted_inputs.items()}
        return self.agreed_text({path: Tokenizing.stored_in(path, text) for path, text in stored.items()})

    def read_ngrams(self, pipeline: Any, sink: "Sink") -> tuple[Any, int]:
        """Blocks of tokens or of counts, and about the bytes of their text."""
        if not self.counted_inputs:
            return self.read_tokens(pipeline, sink, self.text())
        from corpusmill.core.ngrams.counts import NgramCounts
        from corpusmill.transforms.ngrams import ReadCounts

        reader = ReadCounts([NgramCounts.open(path) for path in self.counted_inputs], self.order)
        return pipeline | reader, reader.size

    def corpus_size(self) -> dict[str, int]:
        """The size of the text behind inputs that are counts."""
        summaries = [manifest.summary for manifest in self.counted_inputs.values()]
        return {key: sum(one[key] for one in summaries) for key in ("documents", "sentences", "tokens") if summaries}


class Ngrams(NgramJob):
    """Count the n-grams of orders 1 to N, within sentences. Inputs that are ngrams artifacts are added up."""

    kind = "ngrams"

    min_count: PositiveInt = 1
    """Leave rarer n-grams out."""
    max_vocab: PositiveInt | None = None
    """Words beyond this many are counted as <unk>."""

    def build(self, pipeline: Any, sink: "Sink") -> Any:
        from corpusmill.transforms.ngrams import CountNgrams

        blocks, size = self.read_ngrams(pipeline, sink)
        return blocks | CountNgrams(self.order, min_count=self.min_count, max_vocab=self.max_vocab, size=size)

    def summarize(self, results: "Results") -> Summary:
        from corpusmill.core.ngrams.tables import empty_part
        from corpusmill.transforms.ngrams import NgramFacts

        (facts,) = results.of(NgramFacts)
        results.details.update(facts.details)
        ngrams = [results.rows(f"ngrams_{order}") for order in range(1, self.order + 1)]
        for order, rows in enumerate(ngrams, 1):
            if not rows:
                results.write(empty_part(order))
        return facts.summary | self.corpus_size() | {"vocabulary": ngrams[0], "ngrams": ngrams}
