"""The `parsed` artifact: one row for each sentence, with its tree, tags and dependencies."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from corpusmill.core import storage
from corpusmill.core.cky.drawing import draw
from corpusmill.core.cky.heads import dependencies
from corpusmill.core.cky.parser import Parse
from corpusmill.core.hmm.tagged import TaggedCorpus
from corpusmill.core.text.blocks import Documents, Tokens
from corpusmill.core.treebank.brackets import format_tree, parse_tree
from corpusmill.core.treebank.conllu import format_conllu
from corpusmill.core.treebank.rows import sentence_columns

_DRAWN_WORDS = 100


def parsed_rows(documents: Documents, tokens: Tokens, parses: Sequence[Parse]) -> pa.Table:
    columns = sentence_columns(documents, tokens, pa.array([parse.status for parse in parses], pa.string()))
    trees = [parse.tree for parse in parses]
    columns["tags"] = pa.array([[tag for _, tag in tree.tagged()] for tree in trees], pa.large_list(pa.string()))
    columns["heads"] = pa.array(map(dependencies, trees), pa.large_list(pa.int32()))
    columns["tree"] = pa.array(map(format_tree, trees), pa.large_string())
    columns["log_probability"] = pa.array([parse.log_probability for parse in parses], pa.float64())
    return pa.table(columns)


class ParsedCorpus(TaggedCorpus):
    def preview(self, limit: int) -> dict[str, pa.Table | str]:
        return {"trees": "\n".join(map(_drawing, self.head("sentences", limit).to_pylist()))}

    def export(self, path: str, to: str, **options: Any) -> None:
        """Neither format can hold a sentence without words, so those are left out."""
        write = {"conllu": _conllu, "ptb": _ptb}[to]
        storage.write_file(path, (write(n, row).encode() for n, row in enumerate(self.rows(), 1) if row["words"]))


def _drawing(row: dict[str, Any]) -> str:
    outcome = f"log probability {row['log_probability']:.3f}" if row["status"] == "ok" else row["status"]
    size = len(row["words"])
    tree = draw(parse_tree(row["tree"])) if size <= _DRAWN_WORDS or row["status"] == "ok" else f"({size:,} words)"
    return f"{row['document']}, sentence {row['position']}: {outcome}\n{tree}\n"


def _ptb(number: int, row: dict[str, Any]) -> str:
    return f"{row['tree']}\n"


def _conllu(number: int, row: dict[str, Any]) -> str:
    comments = {"sent_id": number} | {name: row[name] for name in ("document", "position", "status")}
    relations = ["dep" if head else "root" for head in row["heads"]]
    return format_conllu(
        row["words"], comments | {"text": " ".join(row["words"])}, xpos=row["tags"], head=row["heads"], deprel=relations
    )
