from corpusmill.pipelines import Ngrams, Tokenize


def jobs(examples, out):
    yield Tokenize(inputs=examples / "corpus.txt", output=out / "tokens", lowercase=True)
    yield Ngrams(inputs=out / "tokens", output=out / "ngrams", order=4)
