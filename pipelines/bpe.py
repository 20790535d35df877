"""`bpe train`: count pre-tokens, then learn the merges. `bpe encode` and `bpe decode`: text to ids, and back."""

from typing import TYPE_CHECKING, Any

from corpusmill.core import load
from corpusmill.core.bpe.settings import Algorithm, BpeOptions
from corpusmill.core.errors import InputError, UsageError
from corpusmill.core.reading.settings import Reading
from corpusmill.core.settings import Location
from corpusmill.pipelines.job import CorpusJob, Job, Summary

if TYPE_CHECKING:
    from corpusmill.core.artifact.sink import Sink
    from corpusmill.transforms.artifact import Results


class BpeTrain(BpeOptions, CorpusJob):
    """Learn a byte-pair vocabulary from every word of a corpus."""

    kind = "bpe"

    output: Location
    """The artifact's folder. An earlier artifact there is replaced."""
    word_counts: bool = False
    """The inputs are tables of words and their counts, or artifacts with a vocabulary."""

    def build(self, pipeline: Any, sink: "Sink") -> Any:
        from corpusmill.transforms.bpe import CountPretokens, ReadWordCounts, TrainBpe

        options = BpeOptions.of(self)
        if self.word_counts:
            if given := sorted(Reading.of(self).model_dump(exclude_defaults=True)):
                raise UsageError(f"{given[0]} has no effect with --word-counts. Leave it out.")
            return pipeline | ReadWordCounts(self.inputs, options) | TrainBpe(options)
        blocks, size = _read_documents(self, pipeline, 32_000_000)
        return blocks | CountPretokens(options) | TrainBpe(options, size=size)

    def summarize(self, results: "Results") -> Summary:
        summary = results.totals()
        if self.word_counts:
            del summary["documents"]
        if summary["vocabulary"] < self.vocab_size:
            summary["note"] = (
                f"Stopped early, at {summary['vocabulary']:,} of {self.vocab_size:,} pieces: "
                "no pair is left that is frequent enough and short enough."
            )
        return summary


class BpeEncode(CorpusJob):
    """Turn each document into a list of piece ids."""

    kind = "bpe-ids"

    model: Location
    """The folder that `bpe train` wrote, or a SentencePiece .model file."""
    output: Location
    """The artifact's folder. An earlier artifact there is replaced."""
    algorithm: Algorithm = "bpe"
    """bpe replays the merges. longest-match takes the longest piece, from left to right."""

    def build(self, pipeline: Any, sink: "Sink") -> Any:
        from corpusmill.transforms.bpe import EncodeBpe

        return _read_documents(self, pipeline, 20_000_000)[0] | EncodeBpe(self.model, algorithm=self.algorithm)

    def summarize(self, results: "Results") -> Summary:
        totals = results.totals()
        if not totals.get("words") or not totals["tokens"]:
            raise InputError("The inputs hold no text. Check the paths and the format.")
        results.details["pieces_digest"] = results.of(str)[0]
        return totals | {
            "bytes_per_token": totals["bytes"] / totals["tokens"],
            "tokens_per_word": totals["tokens"] / totals["words"],
            "fallback_rate": totals["fallback_tokens"] / totals["tokens"],
        }


class BpeDecode(Job):
    """Turn the ids that `bpe encode` wrote back into text."""

    kind = "text"
    positional = ("encoded",)
    reads = ("encoded", "model")

    encoded: Location
    """The folder that `bpe encode` wrote."""
    model: Location
    """The model that encoded it."""
    output: Location
    """The artifact's folder. An earlier artifact there is replaced."""

    def build(self, pipeline: Any, sink: "Sink") -> Any:
        from corpusmill.transforms.bpe import DecodeBpe

        encoded = load(self.encoded)
        if encoded.kind != BpeEncode.kind:
            raise InputError(f"{self.encoded} is of kind {encoded.kind}. Give the folder that `bpe encode` wrote.")
        return pipeline | DecodeBpe(encoded, self.model)


def _read_documents(job: CorpusJob, pipeline: Any, block_bytes: int) -> tuple[Any, int]:
    """`TextBlock`s with their blank lines, and about their size. A tokenised corpus has a space between its tokens.

    Much of the work is done for each distinct word of a block, so blocks are larger than other jobs'.
    """
    from corpusmill.core.bpe.documents import spaced_text
    from corpusmill.transforms.plumbing import Process
    from corpusmill.transforms.reading import ReadText
    from corpusmill.transforms.text import ReadTokens

    if job.tokenized_inputs:
        tokens = ReadTokens(*job.inputs)
        return pipeline | tokens | "join tokens" >> Process(lambda block: [spaced_text(block)]), tokens.size
    text = ReadText(job.inputs, Reading.of(job), keep_blank=True, largest=block_bytes)
    return pipeline | text, text.size
