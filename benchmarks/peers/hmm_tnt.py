"""NLTK's TnT: train on a CoNLL-U column, tag a text file, and print the seconds that tagging took."""

import sys
import time

from nltk.tag.tnt import TnT

treebank, column, corpus = sys.argv[1], int(sys.argv[2]), sys.argv[3]
with open(treebank, encoding="utf-8") as file:
    blocks = [[line.split("\t") for line in block.split("\n")] for block in file.read().strip().split("\n\n")]
tagger = TnT(C=True)
tagger.train([[(row[1], row[column]) for row in rows if row[0].isdecimal()] for rows in blocks])

started = time.perf_counter()
with open(corpus, encoding="utf-8", newline="\n") as file:
    for line in file:
        tagger.tag(line.split())
print(time.perf_counter() - started)
