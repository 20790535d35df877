"""scikit-learn's tf-idf of a file's lines, on its own tokens or on whitespace ones. Nothing is written."""

import sys

from sklearn.feature_extraction.text import TfidfVectorizer

with open(sys.argv[1], encoding="utf-8", newline="\n") as lines:
    vectorizer = TfidfVectorizer(analyzer=str.split) if sys.argv[2:] == ["whitespace"] else TfidfVectorizer()
    print(vectorizer.fit_transform(lines).nnz)
