from corpusmill.pipelines import Tokenize


def jobs(examples, out):
    inputs = [examples / name for name in ("reading-tweets.jsonl", "reading-wiki.xml", "corpus.txt")]
    yield Tokenize(
        inputs=inputs, output=out / "mixed", tokenizer="tweet", stem="porter", dedupe=True, max_bad_records=1
    )
