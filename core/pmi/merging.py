"""Which co-occurrence artifacts add up, and the vocabulary of their sum."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from corpusmill.core.arrays import numbers
from corpusmill.core.errors import InputError
from corpusmill.core.pmi.counting import frequent_words
from corpusmill.core.pmi.settings import Pairing
from corpusmill.core.text.vocabulary import Vocabulary, WordCounts

if TYPE_CHECKING:
    from corpusmill.core.pmi.model import TermTermMatrix

COUNTED = ("context", "window", "distance")
"""The settings that cannot change once the pairs are counted."""


def common_pairing(artifacts: Sequence["TermTermMatrix"]) -> Pairing:
    first = artifacts[0]
    for artifact in artifacts:
        if artifact.summary["kept_tokens"] < artifact.summary["tokens"] or artifact.summary["rare_pairs"]:
            raise InputError(
                f"{artifact.path} is pruned, so its counts do not add up exactly. "
                "Count it with --min-count 1, and without --max-vocab and --min-pair-count."
            )
        for name in COUNTED:
            if (ours := getattr(first.pairing, name)) != (theirs := getattr(artifact.pairing, name)):
                raise InputError(f"{first.path} has {name}={ours}, and {artifact.path} has {theirs}. Count them alike.")
    return first.pairing


def joint_vocabulary(artifacts: Sequence["TermTermMatrix"], min_count: int, max_vocab: int | None) -> Vocabulary:
    joint: list[WordCounts] = []
    for artifact in artifacts:
        own = WordCounts.of(artifact.read_words(), numbers(artifact.table("vocabulary", ["count"])["count"]))
        joint = [WordCounts.join([*joint, own]).merged()]
    kept = frequent_words(joint[0].ranked(), min_count, max_vocab)
    return Vocabulary(kept.words, kept.counts[:, 0])
