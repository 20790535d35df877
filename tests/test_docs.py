"""Each page's `sh` and `python` blocks run, in order, in a folder that holds only the examples."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpusmill.core import load
from corpusmill.pipelines import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r".*<<'END'\n(?s:.*?)\nEND|.+")


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name)
def test_the_commands_and_code_of_a_page_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "page"}
    for language, block in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
            continue
        for line in COMMAND.findall(block.replace("\\\n", "")):
            words = shlex.split(line, comments=True)
            if words[:1] == ["corpusmill"] and not re.search("[|>$]", line):
                assert cli.run(words[1:]) == 0, line  # In this process, which has Beam loaded.
            else:
                subprocess.run(line, shell=True, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("folder", sorted(ROOT.glob("tests/fixtures/artifacts/*/")), ids=lambda folder: folder.name)
def test_the_data_model_has_every_stored_table(folder):
    def spell(kind):
        return f"[{spell(kind.value_type)}]" if pa.types.is_list(kind) else str(kind)

    page, artifact = (ROOT / "docs/data-model.md").read_text(), load(folder)
    rows = re.search(rf"^\| \[{artifact.kind}\].*\n(\| \|.*\n)*", page, re.MULTILINE)[0]
    listed = {
        row.split("|")[3].strip("` "): re.findall(r"`(\w+)` ([][\w]+)", row.split("|")[4]) for row in rows.splitlines()
    }
    assert set(listed) == set(artifact.manifest.tables)
    for table in set(listed) - {"segments"}:
        columns = [(field.name, spell(field.type)) for field in pq.read_schema(artifact.files(table)[0])]
        assert [column for column in listed[table] if column != ("eval", "also")] == columns
