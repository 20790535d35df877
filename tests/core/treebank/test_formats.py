import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.core.errors import InputError, UsageError
from corpusmill.core.treebank.columns import read_rows
from corpusmill.core.treebank.conllu import format_conllu
from corpusmill.core.treebank.files import stream_lines
from corpusmill.core.treebank.formats import read_sentences


def read(text, tags=None, source="bank.txt"):
    return [list(zip(s.words, s.tags, strict=True)) for s in read_sentences(text.split("\n"), source, tags)]


def row(number, word, upos="_", xpos="_", head="_"):
    return f"{number}\t{word}\t_\t{upos}\t{xpos}\t_\t{head}\t_\t_\t_\n"


EXPECTED = [[("Owls", "N"), ("hoot", "V")], [("#", "SYM"), ("1/2", "NUM"), ("(", "P")]]
SAME_SENTENCES = {
    "conllu": "# text = x\n"
    + "\n".join("".join(row(n, *pair) for n, pair in enumerate(sentence, 1)) for sentence in EXPECTED),
    "tabs": "Owls\tN\nhoot\tV\n\n#\tSYM\n1/2\tNUM\n(\tP",
    "a lone tab between sentences": "Owls\tN\nhoot\tV\n\t\n#\tSYM\n1/2\tNUM\n(\tP\n\t\n",
    "mixed blanks": "Owls   N\nhoot\tV \n\n\n# SYM\n1/2 NUM\n( P\n",
    "conll-2003": "-DOCSTART- -X- O\n\nOwls a N\nhoot b V\n\n# c SYM\n1/2 d NUM\n( e P\n",
    "numbered": "# from a notebook\n1\tOwls\tN\n2\thoot\tV\n\n# id = 2\n1\t#\tSYM\n2\t1/2\tNUM\n3\t(\tP\n",
    "headings": "Token\tLabel\nOwls\tN\nhoot\tV\n\n#\tSYM\n1/2\tNUM\n(\tP",
    "slashes": "\tOwls/N hoot/V\n\n#/SYM 1\\/2/NUM (/P\n",
    "underscores": "Owls_N hoot_V\n#_SYM 1/2_NUM (_P\n",
    "brackets": "( (S (NP-SBJ (N Owls))\n (V hoot) (-NONE- *T*)))\n(X (SYM #) (NUM 1/2) (P -LRB-))",
}


@pytest.mark.parametrize("name", SAME_SENTENCES)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_every_format_gives_the_same_sentences(name, saved):
    assert read(saved(SAME_SENTENCES[name])) == EXPECTED


def test_conllu_skips_ranges_and_empty_nodes_and_keeps_spaces():
    text = row("1-2", "can't") + row(1, "ca", "AUX", "MD", 0) + row(2, "n't", "PART", "RB", 1)
    text += row("2.1", "gone", "VERB") + row(3, "New York", "PROPN", "NNP", 1)
    (sentence,) = read_sentences(text.split("\n"), "a", "xpos")
    assert sentence == (2, ("ca", "n't", "New York"), ["MD", "RB", "NNP"], [0, 1, 1])


def test_columns_are_chosen_by_number_or_as_parts_of_speech():
    text = "Oslo NNP B-NP B-LOC\n"
    assert [read(text, tags)[0][0][1] for tags in (None, "3", "xpos")] == ["B-LOC", "B-NP", "NNP"]
    with pytest.raises(UsageError, match="from 2 to 4"):
        read(text, "5")


def test_columns_keep_spaces_in_words_and_may_start_with_a_parenthesis():
    assert read("(\tO\nNew York\tB-LOC\n)\tO") == [[("(", "O"), ("New York", "B-LOC"), (")", "O")]]
    assert list(read_rows(["O", "B-X", "", "O"], "a")) == [(1, [["O"], ["B-X"]]), (4, [["O"]])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (row(1, "a", "X") + row(2, "b", "X") + "3\tc\n", "line 3: .* not a CoNLL-U line"),
        (row(1, "a", "X") + row(3, "b", "X"), "line 2: word 3 stands where word 2"),
        ("a X\nb\nc X\n", "line 2: 'b' has 1 field"),
        ("a/X b/X\nc/X d/X\ne/X f\n", "line 3: 'f' has no tag"),
        ("Spring batch\n\n" + "a\tX\n" * 9, "line 1: 'Spring batch' has 1 field"),
        ("one\nword\n", "line 1: 'one' has no tag"),
    ],
)
def test_faults_are_named_with_their_line(text, message):
    with pytest.raises(InputError, match=f"bank.txt, {message}"):
        read(text)


def test_lines_are_streamed_across_pieces_and_only_lf_ends_one(tmp_path):
    lines = ["é\u2028a\rb", "é" * 3_000_000, "", "last"]
    (path := tmp_path / "bank.gz").write_bytes(gzip.compress(("\ufeff" + "\r\n".join(lines)).encode()))
    assert list(stream_lines(str(path))) == lines


@pytest.mark.parametrize(
    ("content", "message"), [(b"a X\n\xe9 X\n", "line 2: .* not UTF-8"), (b"a X\rb X\r", "CR alone")]
)
def test_other_encodings_and_line_ends_are_named(tmp_path, content, message):
    (path := tmp_path / "bank").write_bytes(content)
    with pytest.raises(InputError, match=message):
        list(stream_lines(str(path)))


WORDS = st.text("a#_ (é\u2028", min_size=1, max_size=4)


@given(st.lists(st.lists(st.tuples(WORDS, st.sampled_from("AB")), min_size=1), max_size=4))
def test_written_conllu_reads_back(sentences):
    text = "".join(
        format_conllu([word for word, _ in pairs], {"sent_id": "a\nb"}, upos=[tag for _, tag in pairs])
        for pairs in sentences
    )
    assert read(text) == sentences


@pytest.mark.parametrize(
    ("name", "sentences", "words"),
    [("ewt/test.conllu", 2077, 25094), ("vietnamese/test.conllu", 800, 11692), ("wnut17/test.conll", 1287, 23394)],
)
def test_published_sizes(data, name, sentences, words):
    found = read((data / name).read_text("utf-8"))
    assert (len(found), sum(map(len, found))) == (sentences, words)
