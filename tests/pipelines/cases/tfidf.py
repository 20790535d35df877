from corpusmill.pipelines import Embed, Tfidf


def jobs(examples, out):
    yield Tfidf(inputs=examples / "corpus.txt", output=out / "tfidf", order=2)
    yield Tfidf(inputs=examples / "corpus.txt", output=out / "applied", model=out / "tfidf")
    yield Embed(matrix=out / "tfidf", output=out / "lsa", dimensions=4)
