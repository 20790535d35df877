"""Usage: JOB CORPUS [strings]. The job with its default settings, composed from the public PTransforms."""

import sys

import apache_beam as beam

from corpusmill.pipelines import pipeline
from corpusmill.transforms.artifact import WriteArtifact
from corpusmill.transforms.reading import FromStrings, ReadText
from corpusmill.transforms.text import Tokenize

job, corpus, *from_strings = sys.argv[1:]


def count(text):
    if job == "bpe train":
        from corpusmill.core.bpe.settings import BpeOptions
        from corpusmill.transforms.bpe import CountPretokens, TrainBpe

        return text | CountPretokens(BpeOptions()) | TrainBpe(BpeOptions())
    tokens = text | Tokenize()
    if job == "ngrams":
        from corpusmill.transforms.ngrams import CountNgrams

        return tokens | CountNgrams(3)
    if job == "lm train":
        from corpusmill.transforms.lm import TrainLanguageModel

        return tokens | TrainLanguageModel(3)
    if job == "tfidf":
        from corpusmill.transforms.tfidf import FitTfidf

        return tokens | FitTfidf()
    from corpusmill.transforms.pmi import CountCooccurrences

    return tokens | CountCooccurrences()


with pipeline() as root:
    text = root | beam.io.ReadFromText(corpus) | FromStrings() if from_strings else root | ReadText(corpus)
    count(text) | WriteArtifact("out")
