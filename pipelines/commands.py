"""The list of commands. A command's module is imported only when it is used."""

import importlib
from typing import Any

COMMANDS = {
    "tokenize": ("tokenize:Tokenize", "Turn text into token ids, which other jobs take as input."),
    "ngrams": ("ngrams:Ngrams", "Count n-grams."),
    "merge": ("merge:Merge", "Add up n-gram or co-occurrence counts."),
    "lm train": ("lm:LmTrain", "Train an n-gram language model."),
    "lm perplexity": ("lm:LmPerplexity", "Score text with a language model."),
    "lm import": ("lm:LmImport", "Read another tool's ARPA file."),
    "bpe train": ("bpe:BpeTrain", "Learn a byte-pair vocabulary."),
    "bpe encode": ("bpe:BpeEncode", "Turn documents into piece ids."),
    "bpe decode": ("bpe:BpeDecode", "Turn piece ids back into text."),
    "hmm train": ("hmm:HmmTrain", "Train a tagger on a treebank."),
    "hmm tag": ("hmm:HmmTag", "Tag a corpus."),
    "hmm eval": ("hmm:HmmEval", "Score a tagger against a treebank."),
    "cky train": ("cky:CkyTrain", "Learn a PCFG from a treebank, or binarise a grammar."),
    "cky parse": ("cky:CkyParse", "Give every sentence its most probable tree."),
    "cky eval": ("cky:CkyEval", "Score a parser against a treebank."),
    "cky projectivity": ("cky:CkyProjectivity", "Check which dependency trees are projective."),
    "tfidf": ("tfidf:Tfidf", "Write the term-document matrix."),
    "search": ("tfidf:Search", "List the documents that match a text."),
    "keywords": ("tfidf:Keywords", "List a document's top terms."),
    "pmi": ("pmi:Pmi", "Write the term-term matrix of counts and PMI."),
    "collocations": ("collocations:Collocations", "Rank two-word phrases."),
    "embed": ("embed:Embed", "Make dense vectors from either matrix."),
    "neighbours": ("embed:Neighbours", "List a word's nearest words."),
    "analogy": ("embed:Analogy", "A is to B as C is to what?"),
    "wordsim": ("embed:Wordsim", "Score word vectors on similarity and analogy files."),
    "bleu": ("metrics:Bleu", "Score translations by BLEU."),
    "chrf": ("metrics:Chrf", "Score translations by chrF or chrF++."),
    "rouge": ("metrics:Rouge", "Score summaries by ROUGE."),
    "wer": ("metrics:Wer", "Score transcripts by word or character error rate."),
    "f1": ("metrics:F1", "Score class labels or tagged spans."),
    "run": ("run:Run", "Run the steps of a job file that are out of date."),
    "verify": ("checks:Verify", "Check artifacts against their manifests."),
    "check-cluster": ("checks:CheckCluster", "Run the demo job on a cluster, and compare it with a local run."),
    "show": ("inspection:Show", "Print an artifact's summary and first rows."),
    "export": ("inspection:Export", "Write an artifact in another tool's format."),
    "report": ("report.command:Report", "Write one HTML page for artifacts, or for a whole job."),
}
"""Each command's settings class, under `corpusmill.pipelines`, and its line in the help."""


def command_class(name: str) -> Any:
    module, _, attribute = COMMANDS[name][0].partition(":")
    return getattr(importlib.import_module(f"corpusmill.pipelines.{module}"), attribute)


def command_name(kind: type) -> str:
    home = f"{kind.__module__.removeprefix('corpusmill.pipelines.')}:{kind.__name__}"
    return next((name for name, entry in COMMANDS.items() if entry[0] == home), kind.__name__)
