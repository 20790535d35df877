"""The job runs when the package is installed outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from corpusmill.pipelines import Ngrams
from corpusmill.pipelines.clusters import build_wheel

ROOT = Path(__file__).parents[2]
LAYERS = ("core", "transforms", "pipelines")
OFFLINE = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check"]


def call(*command, **keywords):
    return subprocess.check_output(list(map(str, command)), text=True, **keywords)


def install(requirement, target):
    call(sys.executable, "-m", "pip", "install", *OFFLINE, "--no-compile", "--target", target, requirement)


@pytest.fixture
def source(tmp_path):
    """A copy of the checkout, so that building leaves nothing in the real one."""
    for name in (*LAYERS, "examples"):
        shutil.copytree(ROOT / name, tmp_path / "source" / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path / "source")
    return tmp_path / "source"


def as_wheel(source):
    call(sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", source / "dist", source)
    return next(source.glob("dist/*.whl"))


def as_git_url(source):
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    for command in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message=Copy"]):
        call(*git, *command)
    return f"git+{source.as_uri()}"


def files_in(folder):
    return {
        path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts
    }


@pytest.mark.parametrize("requirement", [as_wheel, as_git_url])
def test_the_installed_job_runs(requirement, source, examples, tmp_path):
    expected = Ngrams(inputs=examples / "corpus.txt", output=tmp_path / "expected").run()
    site = tmp_path / "site"
    install(requirement(source), site)
    for name in (*LAYERS, "examples"):
        assert files_in(site / "corpusmill" / name) == files_in(source / name)
    # The kernels are the checkout's, so its compiled ones save time.
    for cache in (ROOT / "core").rglob("__pycache__"):
        shutil.copytree(cache, site / "corpusmill" / cache.relative_to(ROOT), ignore=shutil.ignore_patterns("*.pyc"))
    outside = {"cwd": site.parent, "env": os.environ | {"PYTHONPATH": str(site)}}
    program = "from corpusmill.pipelines import checks; print(checks.__file__, checks.examples_folder())"
    module, folder = call(sys.executable, "-c", program, **outside).split()
    assert Path(module).is_relative_to(site) and folder == str(site / "corpusmill/examples")
    summary = call(site / "bin/corpusmill", "ngrams", f"{folder}/corpus.txt", "-o", "out", "--json", **outside)
    assert json.loads(summary) == expected


def test_the_wheel_for_workers_installs_every_module(tmp_path):
    install(build_wheel(str(tmp_path), []), tmp_path / "site")
    for name in LAYERS:
        assert files_in(tmp_path / "site/corpusmill" / name) == files_in(ROOT / name)
