"""A hidden Markov model tagger: counts, the estimates made from them, and Viterbi decoding."""
