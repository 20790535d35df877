"""gensim's skip-gram on a file of tokens, by its fastest route, then its scores on the word-similarity files given."""

import os
import sys
import time

from gensim.models import Word2Vec

started = time.perf_counter()
model = Word2Vec(corpus_file=sys.argv[1], sg=1, vector_size=300, epochs=5, workers=len(os.sched_getaffinity(0)))
print(f"trained in {time.perf_counter() - started:.0f} s, {time.process_time():.0f} s of CPU")
model.wv.save("gensim.vectors")
for path in sys.argv[2:]:
    print(f"gensim, {os.path.basename(path)}: {model.wv.evaluate_word_pairs(path)[1].statistic:.4f}")
