from corpusmill.pipelines import Collocations, Merge, Pmi


def jobs(examples, out):
    yield Pmi(inputs=examples / "corpus.txt", output=out / "pmi", min_count=1)
    yield Merge(inputs=out / "pmi", output=out / "merged")
    yield Collocations(inputs=examples / "corpus.txt", output=out / "collocations", min_count=2)
