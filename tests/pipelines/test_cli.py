import pytest

from corpusmill.core import load
from corpusmill.pipelines.commands import COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(corpusmill, command):
    code, out, _ = corpusmill(*command.split(), "--help")
    assert code == 0 and f"corpusmill {command}" in out


@pytest.mark.parametrize(
    ("command", "flags", "settings"),
    [
        ("lm train", "--prune 0 0 1 --order 3 --max-vocab 1e2", {"prune": [0, 0, 1], "order": 3, "max_vocab": 100}),
        ("tfidf", "--min-df 2 --max-df 0.5", {"min_df": 2, "max_df": 0.5}),
    ],
)
def test_numbers_arrive_as_typed(corpusmill, examples, tmp_path, command, flags, settings):
    assert corpusmill(*command.split(), examples / "corpus.txt", "-o", tmp_path / "out", *flags.split())[0] == 0
    assert load(tmp_path / "out").settings.items() >= settings.items()


@pytest.mark.parametrize(
    ("flags", "remedy"), [("--order 2.6", "whole number"), ("--order nan", "whole number"), ("--max-df 0,5", "a point")]
)
def test_numbers_are_never_rounded(corpusmill, examples, tmp_path, flags, remedy):
    code, _, error = corpusmill("tfidf", examples / "corpus.txt", "-o", tmp_path / "out", *flags.split())
    assert code == 2 and remedy in error and flags.split()[0] in error
