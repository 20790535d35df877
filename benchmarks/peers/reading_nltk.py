"""One of NLTK's tokenisers over each line of a file. It prints the number of tokens, and writes nothing."""

import sys

from nltk.tokenize import TreebankWordTokenizer, TweetTokenizer

tokenizer = {"tweet": TweetTokenizer, "treebank": TreebankWordTokenizer}[sys.argv[1]]()
with open(sys.argv[2], encoding="utf-8") as lines:
    print(sum(len(tokenizer.tokenize(line)) for line in lines))
