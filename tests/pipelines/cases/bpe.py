from corpusmill.pipelines import BpeDecode, BpeEncode, BpeTrain


def jobs(examples, out):
    yield BpeTrain(inputs=examples / "corpus.txt", output=out / "bpe", vocab_size=600)
    yield BpeEncode(inputs=examples / "corpus.txt", model=out / "bpe", output=out / "bpe-ids")
    yield BpeDecode(encoded=out / "bpe-ids", model=out / "bpe", output=out / "bpe-text")
