import numpy as np
import pyarrow as pa
import pytest
import scipy.sparse
import scipy.stats

from corpusmill.core.embed import evaluation
from corpusmill.core.embed.evaluation import evaluate, read_questions
from corpusmill.core.embed.space import WordSpace
from corpusmill.core.errors import InputError

WORDS = [*"abcdefghij", "A", "B"]
VECTORS = np.random.default_rng(0).normal(size=(12, 4)).astype(np.float32)
UNIT = VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)


@pytest.fixture(params=[np.array, scipy.sparse.csr_array])
def space(request):
    space = WordSpace.__new__(WordSpace)
    space.words, space.word_vectors = pa.array(WORDS), lambda: request.param(VECTORS)
    return space


def write(tmp_path, text):
    (tmp_path / "questions.txt").write_bytes(text.encode())
    return str(tmp_path / "questions.txt")


def test_similarity(space, tmp_path):
    result = evaluate(space, write(tmp_path, "A b 1\nc d 5\ne f 2\na zebra 9\ng h 2\n"))
    expected = scipy.stats.spearmanr([1, 5, 2, 2], [UNIT[at] @ UNIT[at + 1] for at in (0, 2, 4, 6)]).statistic
    assert result == {"measure": "spearman", "score": pytest.approx(expected), "questions": 5, "unknown": 1}
    assert evaluate(space, write(tmp_path, "yak zebra 9\n"))["score"] is None


@pytest.mark.parametrize("scores_at_once", [1, 60, 1 << 20])
def test_analogies(space, tmp_path, monkeypatch, scores_at_once):
    monkeypatch.setattr(evaluation, "_SCORES_AT_ONCE", scores_at_once)
    random, right = np.random.default_rng(1), 0
    questions = [random.permutation(10)[:4] for _ in range(200)]
    for a, b, c, d in questions:
        ranked = (WORDS[at].lower() for at in np.argsort(-UNIT @ (UNIT[b] - UNIT[a] + UNIT[c])))
        right += next(word for word in ranked if word not in (WORDS[a], WORDS[b], WORDS[c])) == WORDS[d]
    text = ": section\n" + "\n".join(" ".join(WORDS[at] for at in question) for question in questions)
    assert evaluate(space, write(tmp_path, text))["score"] == right / 200 > 0


@pytest.mark.parametrize(
    "text",
    [
        "# note\nsun\tmoon\t7.5\ncup\tmug\t9\n",
        "\ufeffWord 1,Word 2,Human (mean)\r\nsun,moon,7.5\r\n,,\r\ncup,mug,9\r\n",
        'Our ratings of May\n\nfirst;second;score\n"sun";"moon";7,5\ncup;mug;9',
        "word1\tword2\tPOS\tscore\tconc\nsun\tmoon\tN\t7.5\t4\ncup\tmug\tN\t9\t5\n",
        "sun  moon 7.5\ncup mug 9\n",
    ],
)
def test_forms_of_similarity_files(tmp_path, text):
    assert read_questions(write(tmp_path, text)) == ([["sun", "moon"], ["cup", "mug"]], [7.5, 9])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no questions"),
        ("a,b,score\nc,d,n/a\ne,f,2\n", "line 2"),
        ("a b 1\nc d high\n", "line 2: two words and a score"),
        ("a b c d\na b c\n", "line 2: four"),
    ],
)
def test_bad_files(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_questions(write(tmp_path, text))
