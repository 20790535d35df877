"""MediaWiki XML: the articles of a dump, as prose."""

import pickle
import re
import subprocess
import sys
from collections.abc import Sequence
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa

from corpusmill.core.errors import InputError, RunError
from corpusmill.core.reading import wikitext
from corpusmill.core.reading.chunks import Chunk, Layout, load
from corpusmill.core.reading.rows import Reject, Rows, no_such_field

_FIELDS = ("text", "title", "id")
_WORTH_A_PROCESS = 1 << 19


def layout(path: str, head: bytes) -> Layout:
    if head.strip() and b"<mediawiki" not in head[:4096]:
        raise InputError(
            f"{path} is not a MediaWiki export, the only XML that is read. For its lines, give --format text."
        )
    names = re.findall(r'<namespace key="(?:-2|6|14)"[^<>]*>([^<>]+)<', head.decode(errors="replace"))
    return Layout("wiki" if head.strip() else "text", names=tuple(names))


def read(chunks: Sequence[Chunk], fields: Sequence[str]) -> Rows:
    if unknown := [field for field in fields if field not in _FIELDS]:
        raise no_such_field(chunks[0].file.path, unknown[0], _FIELDS)
    pages, rejects = list[tuple[str, str, str, int, int]](), list[Reject]()
    for owner, chunk in enumerate(chunks):
        text = load([chunk])[0].tobytes()
        if chunk.last and not text.rstrip().endswith(b"</mediawiki>"):
            raise InputError(f"{chunk.file.path} is cut short: it does not end in </mediawiki>. Download it again.")
        before, *records = text.split(b"<page>")
        line = chunk.line + before.count(b"\n")
        for record in records:
            try:
                article = _article(b"<page>" + record.partition(b"</page>")[0] + b"</page>")
                if article and wikitext.is_unbalanced(article[0]):
                    reason = "the page leaves over 1,000 brackets or tags open"
                    rejects.append(Reject.of(owner, line, reason, "Correct the page", b"<page>" + record))
                elif article:
                    pages.append((*article, owner, line))
            except ElementTree.ParseError as error:
                reason = f"the page's XML is broken ({str(error).partition(':')[0]})"
                rejects.append(Reject.of(owner, line, reason, "Download the dump again", b"<page>" + record))
            line += record.count(b"\n")
    texts, titles, ids, owners, lines = zip(*pages, strict=True) if pages else [()] * 5
    found = {"text": _strip(texts, chunks[0].layout.names) if "text" in fields else (), "title": titles, "id": ids}
    columns = [pa.array(found[field], pa.large_string()) for field in fields]
    return Rows(columns, np.array(owners, np.int32), np.array(lines, np.int64), rejects)


def _article(record: bytes) -> tuple[str, str, str] | None:
    """The text of a page's last revision, its title and its id. None for a redirect, or a page of another namespace."""
    page = ElementTree.fromstring(record)
    text = page.findtext("revision[last()]/text", "")
    if page.findtext("ns", "0") != "0" or page.find("redirect") is not None or text[:9].upper() == "#REDIRECT":
        return None
    return text, page.findtext("title", ""), page.findtext("id", "")


def _strip(texts: Sequence[str], namespaces: Sequence[str]) -> Sequence[str]:
    """Stripping holds the GIL, and workers are often threads. So a block is stripped by a process of its own."""
    if sum(map(len, texts)) < _WORTH_A_PROCESS:
        return wikitext.strip_all(texts, namespaces)
    command = [sys.executable, "-P", "-m", wikitext.__name__]
    done = subprocess.run(command, input=pickle.dumps((texts, namespaces)), capture_output=True)
    if done.returncode:
        detail = done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"status {done.returncode}"
        raise RunError(f"The process that strips wiki markup died ({detail}). Check that memory suffices.")
    stripped: Sequence[str] = pickle.loads(done.stdout)
    return stripped
