from corpusmill.pipelines import LmPerplexity, LmTrain


def jobs(examples, out):
    yield LmTrain(inputs=examples / "corpus.txt", output=out / "lm", order=4, prune=[0, 0, 0, 1])
    yield LmPerplexity(inputs=examples / "corpus.txt", model=out / "lm", output=out / "perplexity")
