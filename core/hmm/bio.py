"""BIO tags, in which `I-X` may only follow `B-X` or `I-X`."""

from collections.abc import Iterable, Sequence

import numpy as np

from corpusmill.core.arrays import Flags


def is_bio(tags: Iterable[str]) -> bool:
    return all(tag in ("O", "B", "I") or tag.startswith(("B-", "I-")) for tag in tags)


def marks_spans(tags: Iterable[str]) -> bool:
    """Whether the tags are BIO, IOBES or BILOU."""
    return is_bio("B" + tag[1:] if tag.startswith(("E-", "S-", "L-", "U-")) else tag for tag in tags)


def may_follow(previous: str, tag: str) -> bool:
    return tag[:1] != "I" or previous in (tag, "B" + tag[1:])


def open_spans(tags: Sequence[str]) -> Sequence[str]:
    """The same spans, each beginning with `B`: IOB1 becomes BIO. A sentence in any other tagset is left alone."""
    if not is_bio(tags):
        return tags
    opened = ["O"]
    for tag in tags:
        opened.append(tag if may_follow(opened[-1], tag) else "B" + tag[1:])
    return opened[1:]


def allowed_pairs(tags: Sequence[str]) -> Flags:
    """Whether tag j may follow tag i. Tag 0 is the sentence boundary."""
    if not is_bio(tags[1:]):
        return np.ones((len(tags), len(tags)), np.bool_)
    return np.array([[may_follow(previous, tag) for tag in tags] for previous in tags])
