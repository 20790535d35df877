"""The `tagged` artifact: one row for each sentence, with its words and tags."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from corpusmill.core import storage
from corpusmill.core.arrays import arrow
from corpusmill.core.artifact.loaded import Artifact
from corpusmill.core.hmm.tagger import Tagger, Tagging
from corpusmill.core.text.blocks import Documents, Tokens
from corpusmill.core.treebank.brackets import format_tree
from corpusmill.core.treebank.conllu import format_conllu
from corpusmill.core.treebank.rows import sentence_columns, string_lists
from corpusmill.core.treebank.trees import ROOT, Tree

STATUSES = ("ok", "empty", "cut")
_UNIVERSAL = "ADJ ADP ADV AUX CCONJ CONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X _"


def tagged_rows(tagger: Tagger, documents: Documents, tokens: Tokens, tagging: Tagging) -> pa.Table:
    codes = (np.diff(tokens.offsets) == 0) + 2 * tagging.cut.astype(np.int32)
    statuses = pa.DictionaryArray.from_arrays(arrow(codes), pa.array(STATUSES))
    tags = string_lists(tagger.names, tagging.tags, tokens.offsets)
    return pa.table(sentence_columns(documents, tokens, statuses) | {"tags": tags})


class TaggedCorpus(Artifact):
    exports = ("conllu", "ptb")

    def rows(self) -> Iterator[dict[str, Any]]:
        """Each row of `sentences`, in the corpus's order."""
        for part in self.parts("sentences"):
            for batch in part.to_batches(1 << 12):
                yield from batch.to_pylist()

    def preview(self, limit: int) -> dict[str, pa.Table | str]:
        rows = self.head("sentences", limit)
        text = [" ".join(map("{}/{}".format, row["words"], row["tags"])) for row in rows.to_pylist()]
        shown = {"sentences": rows.select(["document", "position", "status"]).append_column("tagged", [text])}
        return super().preview(limit) | shown

    def export(self, path: str, to: str, **options: Any) -> None:
        """Neither format can hold a sentence without words, so those are left out."""
        column = "upos" if set(self.details["tags"]) <= set(_UNIVERSAL.split()) else "xpos"

        def conllu(number: int, row: dict[str, Any]) -> str:
            comments = {"sent_id": number, "document": row["document"], "position": row["position"]}
            return format_conllu(row["words"], comments | {"text": " ".join(row["words"])}, **{column: row["tags"]})

        def ptb(number: int, row: dict[str, Any]) -> str:
            leaves = (Tree(tag, (word,)) for word, tag in zip(row["words"], row["tags"], strict=True))
            return format_tree(Tree(ROOT, tuple(leaves))) + "\n"

        write = {"conllu": conllu, "ptb": ptb}[to]
        storage.write_file(path, (write(n, row).encode() for n, row in enumerate(self.rows(), 1) if row["words"]))
