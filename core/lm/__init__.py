"""N-gram language models, in one shuffle.

A token's record is (previous word, the word before that, ..., the token). Records are partitioned by the previous word,
so an n-gram, its suffixes, its left extensions and all that share its context lie in one partition, for every order
from 2 up. Only the unigrams and the counts of counts are global. Every smoothing is stored in back-off form.
"""
