import bz2
import collections
import re
from xml.sax.saxutils import escape

import pytest

from corpusmill.core.errors import InputError
from corpusmill.core.reading.wikitext import strip_all

HEAD = '<mediawiki>\n<siteinfo><namespace key="14" case="first-letter">Kategorie</namespace></siteinfo>\n'


def page(title, *revisions, namespace=0, extra=""):
    texts = "".join(f"<revision><id>9</id><text>{escape(text)}</text></revision>" for text in revisions)
    return f"<page>\n<title>{title}</title><ns>{namespace}</ns><id>{len(title)}</id>{extra}{texts}\n</page>\n"


PAGES = [
    page("Mill", "old", "A '''mill''' grinds. Dr. Oat built one.[[Kategorie:Mills]]"),
    page("Mills", "see there", extra='<redirect title="Mill" />'),
    page("Talk:Mill", "Is it?", namespace=1),
    page("Flour", "It is <page> fine."),
]


@pytest.mark.parametrize(
    ("markup", "prose"),
    [
        ("[[a|b]] [[mill]]s [[:Category:X|c]] [http://x.org d] [http://x.org] http://x.org", "b mills c d"),
        ("a{{box|x={{y|[[z]]}}}}<ref name=n>{{cite|''open}}</ref><ref name=n/><!-- no --> b", "a b"),
        ("a\n{| class=t\n|-\n| cell || {{x}}\n|}\nb", "a\n\nb"),
        ("[[File:A.png|thumb|A [[b]] c]][[Bild:B.jpg|mini]][[Category:C]][[de:D]]e", "e"),
        ("'''A''' ({{IPA|x}}; born ''1900''){{x}} ({{y}})&nbsp;&amp;&#x41;", "A (born 1900)  &A"),
        (
            "__TOC__\n== Head ==\n* one\n* two<br>three\n==References==\n===Old===\n* book\n==More==\nx",
            "one\n\ntwo three\n\nx",
        ),
        ("{{convert|5|km|mi}} of {{lang|fr|eau}} <math>x^2</math><small>up</small>", "5 km of eau up"),
        ("{{open\n| key = value\nprose", "open\n\nprose"),
    ],
)
def test_markup_is_stripped(markup, prose):
    assert strip_all([markup], []) == [prose]


@pytest.mark.parametrize("block_bytes", [30, 1 << 20])
def test_articles_become_sentences(reader, block_bytes):
    streams = [HEAD, *PAGES, "</mediawiki>\n"]
    plain = reader.write("a.xml", "".join(streams))
    multistream = reader.write("a.xml.bz2", b"".join(bz2.compress(stream.encode()) for stream in streams))
    for path in (plain, multistream):
        assert reader.documents(path, block_bytes=block_bytes) == [
            ("Mill", ["A mill grinds.", "Dr. Oat built one."]),
            ("Flour", ["It is  fine."]),
        ]
    assert reader.documents(plain, text_field="title", id_field="id") == [("4", ["Mill"]), ("5", ["Flour"])]


def test_broken_dumps(reader):
    broken = PAGES[0].replace("</title>", "")
    assert reader.texts(reader.write("a.xml", HEAD + broken + PAGES[3] + "</mediawiki>")) == ["It is  fine."]
    assert [line for line, _ in reader.rejects] == [3]
    for opener in ("{{a|[[b|", "<b>", '<div a="'):
        assert reader.texts(reader.write("a.xml", HEAD + page("Vandal", opener * 50_000) + "</mediawiki>")) == []
        assert "open" in reader.rejects[0][1]
    with pytest.raises(InputError, match="cut short"):
        reader.texts(reader.write("a.xml", HEAD + PAGES[0]))
    with pytest.raises(InputError, match="--format text"):
        reader.texts(reader.write("a.xml", "<html></html>"))


def test_wikipedia_gives_prose(reader, data):
    documents = reader.documents(data / "mediawiki", block_bytes=1 << 21)
    words = collections.Counter(word for _, sentences in documents for one in sentences for word in one.split())
    markup = re.compile(r"\{\{|\}\}|\[\[|\]\]|\||==|''|</?\w|&\w+;|https?:|(File|Image|Category):|\dpx|accessdate")
    assert len(reader.tasks) > 1
    assert documents[0][0] == "Anarchism"
    assert words.total() > 350_000
    assert sum(count for word, count in words.items() if markup.search(word)) < words.total() / 10_000
