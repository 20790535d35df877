"""gensim's WikiCorpus over a dump, with a worker for each core. It prints the number of words, and writes nothing."""

import os
import sys

from gensim.corpora import WikiCorpus

if __name__ == "__main__":
    print(sum(map(len, WikiCorpus(sys.argv[1], processes=os.cpu_count(), dictionary={}).get_texts())))
