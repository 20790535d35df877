import pytest

from corpusmill.core.reading.documents import read_records, text_block
from corpusmill.core.reading.files import list_files
from corpusmill.core.reading.scanning import Scanner
from corpusmill.core.reading.settings import Reading
from corpusmill.core.scratch import Scratch


class Reader:
    """The reader's steps, one after another in this process."""

    def __init__(self, folder):
        self.folder, self.rejects = folder, []
        (folder / "scratch").mkdir()

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def chunks(self, *paths, block_bytes=1 << 20, fields=(), **settings):
        reading = Reading(**settings)
        scanner = Scanner(reading, fields or reading.fields, block_bytes, Scratch(f"{self.folder}/scratch"))
        self.tasks = list(scanner.tasks(list_files([str(path) for path in paths])))
        return list(scanner.plan(scan for task in reversed(self.tasks) for scan in scanner.scan(task)))

    def documents(self, *paths, block_bytes=1 << 20, keep_blank=False, **settings):
        """Each document's id and sentences. `rejects` then holds the line and reason of each bad record."""
        found, self.rejects = [], []
        for index, chunks in enumerate(self.chunks(*paths, block_bytes=block_bytes, **settings)):
            records, rejects = read_records(chunks, Reading(**settings), keep_blank=keep_blank)
            block = text_block(index, records)
            block.sentences.validate(full=True)
            sentences, offsets = block.sentences.to_pylist(), block.documents.offsets
            names = block.documents.ids().to_pylist()
            found += [(name, sentences[offsets[row] : offsets[row + 1]]) for row, name in enumerate(names)]
            self.rejects += [(reject.line, reject.reason) for reject in rejects]
        return found

    def texts(self, *paths, **settings):
        return ["\n".join(sentences) for _, sentences in self.documents(*paths, **settings)]


@pytest.fixture
def reader(tmp_path):
    return Reader(tmp_path)
