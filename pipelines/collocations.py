"""`collocations`: read, tokenise, count adjacent words, score and rank them."""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import PositiveInt

from corpusmill.core.settings import Location
from corpusmill.pipelines.job import Summary, TokenJob

if TYPE_CHECKING:
    from corpusmill.core.artifact.sink import Sink
    from corpusmill.transforms.artifact import Results


class Collocations(TokenJob):
    """Rank two-word phrases by how strongly their words attract each other."""

    kind = "collocations"

    output: Location
    """The artifact's folder. An earlier artifact there is replaced."""
    score: Literal["llr", "pmi", "phrase"] = "llr"
    """What ranks them: Dunning's log-likelihood ratio, PMI, or word2vec's phrase score. All three are written."""
    min_count: PositiveInt = 5
    """Rarer phrases are left out. This is also the discount of the phrase score."""
    top: PositiveInt = 1_000_000
    """Keep this many phrases, the best."""

    def build(self, pipeline: Any, sink: "Sink") -> Any:
        from corpusmill.transforms.collocations import RankCollocations

        blocks, size = self.read_tokens(pipeline, sink, self.text())
        return blocks | RankCollocations(score=self.score, min_count=self.min_count, top=self.top, size=size)

    def summarize(self, results: "Results") -> Summary:
        totals = results.totals()
        return {key: totals[key] for key in ("documents", "sentences", "tokens", "candidates", "phrases")}
