from corpusmill.pipelines import HmmEval, HmmTag, HmmTrain


def jobs(examples, out):
    yield HmmTrain(inputs=examples / "hmm-train.txt", output=out / "tagger")
    yield HmmTag(inputs=examples / "corpus.txt", model=out / "tagger", output=out / "tagged")
    yield HmmEval(inputs=examples / "hmm-test.txt", model=out / "tagger", output=out / "tag-scores")
