"""The commit, on disk and on object stores, without a pipeline around it."""

import errno
import itertools
from pathlib import Path

import pyarrow as pa
import pytest

from corpusmill.core import load, storage
from corpusmill.core.artifact.folder import hold_output, names_in
from corpusmill.core.artifact.manifest import MANIFEST, Manifest
from corpusmill.core.artifact.parts import Part
from corpusmill.core.artifact.sink import Sink
from corpusmill.core.errors import InputError, RunError, UsageError
from corpusmill.core.scratch import Scratch, claim_scratch
from corpusmill.pipelines import Verify

SCHEMES = ["local", "s3", "gs"]


@pytest.fixture
def staged(tmp_path_factory):
    """A function that stages a table of one value, and an attachment, for an output."""
    scratch = Scratch(str(tmp_path_factory.mktemp("scratch")))

    def stage(out, value):
        sink = Sink(out, Manifest(kind="tables"), scratch)
        sink.write(Part("values", 0, pa.table({"value": [value]})))
        sink.attach(f"tokenizer-{sink.run}.model", value.encode())
        return sink

    return stage


def finish(sink):
    try:
        sink.commit({}, {})
    finally:
        sink.abandon()


def value_in(out):
    artifact = load(out)
    (value,) = artifact.table("values")["value"].to_pylist()
    assert storage.read_bytes(f"{out}/{artifact.manifest.attachments[0].path}") == value.encode()
    return value


def assert_only(out, value, *others):
    assert value_in(out) == value
    assert sorted(names_in(out)) == sorted([MANIFEST, *others, *(file.path for file in load(out).manifest.files())])


@pytest.mark.parametrize("scheme", SCHEMES)
def test_an_artifact_is_replaced_and_the_users_files_stay(scheme, place, staged):
    out = f"{place(scheme)}/out"
    finish(staged(out, "old"))
    copy = f"backup/{load(out).manifest.tables['values'].files[0].path.rpartition('/')[2]}"
    storage.make_folder(f"{out}/backup")
    storage.write_file(f"{out}/{copy}", [b"mine"])
    finish(staged(out, "new"))
    assert_only(out, "new", copy)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("name", ["thesis.txt", MANIFEST, "data/part-00000.parquet", ""])
def test_a_foreign_place_is_never_overwritten(scheme, name, place, staged):
    out = f"{place(scheme)}/out"
    path = f"{out}/{name}".rstrip("/")
    storage.make_folders(path.rpartition("/")[0])
    storage.write_file(path, [b"{}"])
    with pytest.raises(UsageError, match="not a corpusmill artifact"), hold_output(out):
        staged(out, "new")
    assert [info.path for info in storage.find(out)] == [path] and storage.read_bytes(path) == b"{}"


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("has_earlier", [False, True])
def test_of_two_runs_the_first_to_commit_wins(scheme, has_earlier, place, staged):
    out = f"{place(scheme)}/out"
    if has_earlier:
        finish(staged(out, "old"))
    slow, quick = staged(out, "slow"), staged(out, "quick")
    finish(quick)
    with pytest.raises(RunError, match="Another run replaced"):
        finish(slow)
    assert_only(out, "quick")


@pytest.mark.parametrize("has_earlier", [False, True])
def test_s3_itself_refuses_a_commit_that_lost_at_the_last_moment(has_earlier, place, staged, monkeypatch):
    out = f"{place('s3')}/out"
    if has_earlier:
        finish(staged(out, "old"))
    slow, quick, s3 = staged(out, "slow"), staged(out, "quick"), storage.file_system(out)
    put = s3.pipe_file

    def overtaken(*arguments, **keywords):
        monkeypatch.setattr(s3, "pipe_file", put)
        finish(quick)
        return put(*arguments, **keywords)

    monkeypatch.setattr(s3, "pipe_file", overtaken)
    with pytest.raises(RunError, match="Another run replaced"):
        finish(slow)
    assert_only(out, "quick")


def test_a_second_local_run_is_kept_out(tmp_path, corpusmill, examples):
    with hold_output(str(tmp_path / "out")):
        code, _, error = corpusmill("tokenize", examples / "corpus.txt", "-o", tmp_path / "out")
    assert code == 1 and "Another run is writing" in error


class Killed(BaseException):
    pass


@pytest.mark.parametrize(
    ("scheme", "fault"), [("local", OSError(errno.ENOSPC, "full")), ("s3", OSError(errno.EIO, "503"))]
)
def test_a_fault_at_any_write_leaves_one_whole_artifact(scheme, fault, place, staged, monkeypatch):
    """From the fault on, every write fails, so nothing is cleared up. The next run does that."""
    out, seen = f"{place(scheme)}/out", set()
    finish(staged(out, "old"))
    storage.write_file(f"{out}/notes.txt", [b"mine"])
    for moment in itertools.count():
        calls = itertools.count()

        def failing(function, calls=calls, moment=moment):
            def call(*arguments):
                if next(calls) >= moment:
                    raise fault
                return function(*arguments)

            return call

        with monkeypatch.context() as patch:
            for name in ("create", "write_file", "write_if_unchanged", "move", "remove"):
                patch.setattr(storage, name, failing(getattr(storage, name)))
            try:
                staged(out, "new").commit({}, {})
                break
            except type(fault):
                pass
        seen.add(value_in(out))
        with hold_output(out):
            finish(staged(out, "old"))
        assert_only(out, "old", "notes.txt")
    assert seen == {"old", "new"}


@pytest.mark.parametrize("scheme", ["local", "s3"])
def test_what_a_killed_first_commit_left_is_not_foreign(scheme, place, staged, monkeypatch):
    out = f"{place(scheme)}/out"
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Sink, "_exchange_folders", lambda *_: False)
        patch.setattr(storage, "write_if_unchanged", lambda *_: (_ for _ in ()).throw(Killed()))
        finish(staged(out, "lost"))
    assert names_in(out)
    with hold_output(out):
        finish(staged(out, "new"))
    assert_only(out, "new")


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_file_appears_whole_or_not_at_all(scheme, place):
    root = place(scheme)
    with pytest.raises(Killed), storage.create(f"{root}/file") as file:
        file.write(b"half")
        raise Killed
    del file
    assert storage.find(root) == []
    storage.write_file(f"{root}/file", [b"0123456789"])
    assert storage.read_range(f"{root}/file", 3, 4).tobytes() == b"3456"


def test_a_part_written_twice_in_other_bytes_counts_once(tmp_path, staged):
    sink = staged(str(tmp_path / "out"), "value")
    for compression in ("zstd", "none", "gzip"):
        sink.write(Part("values", 0, pa.table({"value": ["value"]}), compression))
    finish(sink)
    assert Verify(artifacts=tmp_path / "out").run()["files"] == 2


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (Path.unlink, "is missing"),
        (lambda part: part.write_bytes(part.read_bytes()[:-1]), "bytes, not"),
        (lambda part: part.write_bytes(part.read_bytes().replace(b"intact", b"broken")), "has changed"),
        (lambda part: part.with_name("extra.parquet").write_bytes(part.read_bytes()), "not in the manifest"),
    ],
)
def test_verify_names_the_damage(damage, complaint, tmp_path, staged):
    finish(staged(str(tmp_path / "out"), "intact"))
    damage(next(tmp_path.glob("out/values/*")))
    with pytest.raises(InputError, match=f"values/.*{complaint}"):
        Verify(artifacts=tmp_path / "out").run()


def test_scratch_of_a_live_run_is_spared(tmp_path):
    first, release_first = claim_scratch(str(tmp_path), test_scratch_of_a_live_run_is_spared)
    claim_scratch(str(tmp_path), test_scratch_of_a_live_run_is_spared)[1]()
    assert list(map(str, tmp_path.iterdir())) == [first.path]
    release_first()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("scheme", ["s3", "gs"])
def test_old_scratch_on_an_object_store_is_cleared(scheme, place):
    root = place(scheme)
    live, release = claim_scratch(root, place)
    kept = [f"{live.path}/block", f"{root}/other/file"]
    for path in (*kept, f"{root}/corpusmill-20200101-{'0' * 32}/block"):
        storage.write_file(path, [b"data"])
    claim_scratch(root, place)[1]()
    assert [info.path for info in storage.find(root)] == kept
    release()
