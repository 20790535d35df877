"""Wiki markup to prose, with a blank line between paragraphs. As a program, it serves one block for `wiki`.

mwparserfromhell parses the markup. Its tokens are folded straight into text: building its tree costs seven times more.
"""

import html
import pickle
import re
import sys
from collections.abc import Sequence

from mwparserfromhell.parser import CTokenizer, tokens

_BREAK, _HEADING = "\n\n", "\0"
_OPENERS = {
    tokens.TemplateOpen, tokens.ArgumentOpen, tokens.WikilinkOpen, tokens.ExternalLinkOpen, tokens.HTMLEntityStart,
    tokens.HeadingStart, tokens.CommentStart, tokens.TagOpenOpen,
}  # fmt: skip
_CLOSERS = {
    tokens.TemplateClose, tokens.ArgumentClose, tokens.WikilinkClose, tokens.ExternalLinkClose, tokens.HTMLEntityEnd,
    tokens.HeadingEnd, tokens.CommentEnd, tokens.TagCloseClose, tokens.TagCloseSelfclose,
}  # fmt: skip
_MARKS = {tokens.HTMLEntityNumeric: "#", tokens.HTMLEntityHex: "x", tokens.TemplateParamEquals: "\1"}
_HIDDEN_TAGS = re.compile(
    "ref|references|table|gallery|imagemap|timeline|math|chem|ce|score|graph|mapframe|maplink|source|syntaxhighlight|pre"
    "|hiero|templatestyles|templatedata|includeonly|inputbox|categorytree"
)
_BLOCK_TAGS = {"li", "dd", "dt", "hr", "p", "div", "blockquote", "center", "poem"}
_OPEN_LIMIT = 1000
_PAIRED_TAG = re.compile(r"(?i)<(?!(?:br|hr|wbr|li|dd|dt|td|th|tr)\b)[a-z][^<>]*+(?<!/)>")
_UNITS_BETWEEN = {"to", "and", "or", "by", "x", "-", "–"}
# Notes are a third of an article, and the markup inside them is often unbalanced.
_NOTES = re.compile(r"<(?:!--.*?(?:-->|\Z)|ref\b[^<>]*+(?:(?<=/)>|>(?:[^<]++|<(?!/?ref\b))*+</ref\s*>))", re.S)
_APPENDIX = re.compile(
    r"(?i)see also|references|notes|footnotes|citations|sources|bibliography|further reading|external links"
)
_NOT_A_PAGE = re.compile(r"[^:]+:.*\.(?i:jpe?g|png|svg|gif|tiff?|og[agv]|webm|pdf)\s*$")
_OTHER_LANGUAGE = re.compile(r"(?:[a-z]{2,3}(?:-[a-z]+)*|simple):")
_CLEAN_UP = [
    (re.compile(r"''+"), ""),
    (re.compile(r"__[A-Z]+__"), ""),
    # What is left of markup that does not parse.
    (re.compile(r"\n[ \t]*+(?:[|!]|\{\|).*"), "\n"),
    (re.compile(r"</?[a-zA-Z][^<>\n]{0,200}>"), ""),
    (re.compile(r"\{\{|\}\}|\[\[|\]\]"), ""),
    # What is left round a dropped template, such as a pronunciation.
    (re.compile(r"\((?:[\s,;]*+\)|([\s,;]+))"), lambda found: "(" if found[1] else ""),
]


def is_unbalanced(markup: str) -> bool:
    """Whether so much is left open that the parser, which tries each opener to the page's end, would take minutes."""
    if any(markup.count(opener) - markup.count(closer) > _OPEN_LIMIT for opener, closer in ("{}", "[]", "<>")):
        return True
    return markup.count("<") > _OPEN_LIMIT and len(_PAIRED_TAG.findall(markup)) - markup.count("</") > _OPEN_LIMIT


def strip_all(texts: Sequence[str], namespaces: Sequence[str]) -> list[str]:
    """`namespaces` are the wiki's own names for files and categories."""
    hidden = {name.casefold() for name in ("File", "Image", "Media", "Category", *namespaces)}
    return [_strip(text, hidden) for text in texts]


def _strip(markup: str, hidden: set[str]) -> str:
    lead, *sections = _fold(_NOTES.sub("", markup), hidden).split(_HEADING)
    kept, dropped_level = [lead], 0
    for section in sections:
        level, (title, _, body) = int(section[0]), section[1:].partition("\n")
        if not dropped_level or level <= dropped_level:
            dropped_level = level if _APPENDIX.fullmatch(title.strip()) else 0
        kept.append("" if dropped_level else body)
    text = "\n" + _BREAK.join(kept)
    for pattern, replacement in _CLEAN_UP:
        text = pattern.sub(replacement, text)  # type: ignore[call-overload]
    return _BREAK.join(filter(None, map(str.strip, text.split("\n"))))


def _fold(markup: str, hidden: set[str]) -> str:
    """Each construct's parts are gathered on a stack, and become text when it closes."""
    pieces: list[str] = []
    parts: list[str] = []
    stack = []
    for token in CTokenizer().tokenize(markup, 0, True):
        kind = type(token)
        if kind is tokens.Text:
            pieces.append(token["text"])
        elif kind in _OPENERS:
            stack.append((token, parts, pieces))
            parts, pieces = [], []
        elif kind in _MARKS:
            pieces.append(_MARKS[kind])
        else:
            parts.append("".join(pieces))
            pieces = []
            if kind in _CLOSERS:
                closed = parts
                opener, parts, pieces = stack.pop()
                pieces.append(_render(opener, closed, kind is tokens.TagCloseClose, hidden))
    return "".join(pieces)


def _render(opener: tokens.Token, parts: list[str], has_body: bool, hidden: set[str]) -> str:
    kind = type(opener)
    if kind is tokens.WikilinkOpen:
        prefix, colon, _ = parts[0].partition(":")
        if colon and (prefix.strip().casefold() in hidden or _NOT_A_PAGE.match(parts[0])):
            return ""
        return parts[-1] if len(parts) > 1 else "" if _OTHER_LANGUAGE.match(parts[0]) else parts[0].lstrip(":")
    if kind is tokens.TemplateOpen:
        return _template(parts[0].strip().lower(), [part for part in parts[1:] if "\1" not in part])
    if kind is tokens.TagOpenOpen:
        name = parts[0].lower()
        body = parts[-2] if has_body and not _HIDDEN_TAGS.fullmatch(name) else ""
        return f"{_BREAK}{body}{_BREAK * has_body}" if name in _BLOCK_TAGS else " " if name == "br" else body
    if kind is tokens.HTMLEntityStart:
        return html.unescape(f"&{parts[0]};").replace("\xa0", " ")
    if kind is tokens.HeadingStart:
        return f"{_HEADING}{opener['level']}{parts[0]}"
    return parts[-1] if kind is tokens.ExternalLinkOpen and len(parts) > 1 else ""


def _template(name: str, values: list[str]) -> str:
    """Templates cannot be expanded from a dump of articles. A few that stand for words in a sentence give those."""
    if name in ("convert", "cvt"):
        return " ".join(values[: 4 if len(values) > 3 and values[1].strip() in _UNITS_BETWEEN else 2])
    if values and (
        name in ("lang", "transl", "transliteration", "nowrap", "nobr", "small") or name.startswith("lang-")
    ):
        return values[0 if name.startswith("lang-") else -1]
    return {"ndash": "–", "snd": " – ", "spaced ndash": " – ", "mdash": "—", "nbsp": " ", "'s": "'s"}.get(name, "")


if __name__ == "__main__":
    pickle.dump(strip_all(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
