"""The `parsed` artifact: one row for each sentence, with its tree, tags and dependencies."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from corpusmill.core import storage
from corpusmill.core.cky.drawing import draw
from corpusmill.core.cky.heads import dependencies, find_head
from corpusmill.core.cky.parser import Parse
from corpusmill.core.hmm.tagged import TaggedCorpus
from corpusmill.core.text.blocks import Documents, Tokens
from corpusmill.core.treebank.brackets import escape, format_tree, parse_tree
from corpusmill.core.treebank.conllu import format_conllu
from corpusmill.core.treebank.rows import sentence_columns
from corpusmill.core.treebank.trees import Tree

_DRAWN_WORDS = 100


def parsed_rows(documents: Documents, tokens: Tokens, parses: Sequence[Parse]) -> pa.Table:
    columns = sentence_columns(documents, tokens, pa.array([parse.status for parse in parses], pa.string()))
    spelled = [_spell(parse.tree) if parse.status == "ok" else _spell_flat(parse.tree) for parse in parses]
    kinds = {"tags": pa.large_list(pa.string()), "heads": pa.large_list(pa.int32()), "tree": pa.large_string()}
    columns |= {name: pa.array([row[at] for row in spelled], kind) for at, (name, kind) in enumerate(kinds.items())}
    columns["log_probability"] = pa.array([parse.log_probability for parse in parses], pa.float64())
    return pa.table(columns)


def _spell(tree: Tree) -> tuple[list[str], list[int], str]:
    return [tag for _, tag in tree.tagged()], dependencies(tree), format_tree(tree)


def _spell_flat(tree: Any) -> tuple[list[str], list[int], str]:
    """The same without walking the tree, which may be a whole book that is all on one line."""
    tags = [node.label for node in tree.children]
    head = find_head(tree.label, tags) if tags else 0
    heads, written = [head + 1] * len(tags), {node: format_tree(node) for node in set(tree.children)}
    heads[head : head + 1] = [0][: len(tags)]
    return tags, heads, f"({escape(tree.label)} {' '.join(map(written.__getitem__, tree.children))})"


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
