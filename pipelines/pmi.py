"""`pmi`: read, tokenise, leave out rare words, count pairs, weigh them."""

import functools
from typing import TYPE_CHECKING, Any

from corpusmill.core.artifact.manifest import find_manifest
from corpusmill.core.errors import UsageError
from corpusmill.core.pmi.settings import Association, Pairing
from corpusmill.core.reading.settings import Reading
from corpusmill.core.settings import Location
from corpusmill.core.text.settings import Tokenizing
from corpusmill.pipelines.job import Summary, TokenJob

if TYPE_CHECKING:
    from corpusmill.core.artifact.sink import Sink
    from corpusmill.core.pmi.model import TermTermMatrix
    from corpusmill.transforms.artifact import Results

_FIGURES = ("documents", "sentences", "tokens", "kept_tokens", "vocabulary", "nonzeros", "rare_pairs")


class Pmi(Association, Pairing, TokenJob):
    """Write how often words occur together, and their PMI. Inputs that are pmi artifacts are added up."""

    kind = "pmi"

    output: Location
    """The artifact's folder. An earlier artifact there is replaced."""

    @functools.cached_property
    def counted(self) -> list["TermTermMatrix"]:
        """The inputs, if they are earlier counts."""
        if not any((manifest := find_manifest(path)) and manifest.kind == "pmi" for path in self.inputs):
            return []
        from corpusmill.core.pmi.model import TermTermMatrix

        artifacts = [TermTermMatrix.open(path) for path in self.inputs]
        if len({artifact.manifest.run for artifact in artifacts}) < len(artifacts):
            raise UsageError("An artifact is given twice, and would be counted twice. Give each once.")
        if given := sorted(Reading.of(self).model_dump(exclude_defaults=True)):
            raise UsageError(f"{given[0]} has no effect on {self.inputs[0]}, which holds counts. Leave it out.")
        return artifacts

    @functools.cached_property
    def pairing(self) -> Pairing:
        own = Pairing.of(self)
        if not self.counted:
            return own
        from corpusmill.core.pmi.merging import COUNTED, common_pairing

        fixed = common_pairing(self.counted).model_dump(include=set(COUNTED))
        fixed["rare"] = "gap" if fixed["context"] == "window" else "drop"
        for name, value in own.model_dump(include=set(fixed), exclude_unset=True).items():
            if value != fixed[name]:
                raise UsageError(f"These counts allow only {name}={fixed[name]}, not {value}. Leave the setting out.")
        return Pairing(**own.model_dump() | fixed)

    def text(self) -> Tokenizing:
        return self.agreed_text({one.path: one.text for one in self.counted}) if self.counted else super().text()

    def build(self, pipeline: Any, sink: "Sink") -> Any:
        from corpusmill.transforms.pmi import CountCooccurrences, MergeCooccurrences

        association, pairing = Association.of(self), self.pairing
        if self.counted:
            limits = pairing.model_dump(include={"min_count", "max_vocab"})
            return pipeline | MergeCooccurrences(self.counted, association, **limits)
        blocks, size = self.read_tokens(pipeline, sink, self.text())
        return blocks | CountCooccurrences(pairing, association, size=size)

    def summarize(self, results: "Results") -> Summary:
        results.details.update(pairing=self.pairing.model_dump(), association=Association.of(self).model_dump())
        totals = results.totals()
        return {key: totals[key] for key in _FIGURES}
