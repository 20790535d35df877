from corpusmill.pipelines import Collocations, Embed, Merge, Pmi, Tfidf


def jobs(examples, out):
    corpus = examples / "corpus.txt"
    yield Tfidf(inputs=corpus, output=out / "tfidf", order=2)
    yield Tfidf(inputs=corpus, output=out / "applied", model=out / "tfidf")
    yield Pmi(inputs=corpus, output=out / "pmi", min_count=1)
    yield Merge(inputs=out / "pmi", output=out / "merged_pmi")
    yield Embed(matrix=out / "pmi", output=out / "vectors", dimensions=4)
    yield Collocations(inputs=corpus, output=out / "collocations", min_count=2)
