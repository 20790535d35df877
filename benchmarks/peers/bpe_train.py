"""Usage: PEER CORPUS SIZE. Learn a vocabulary with another trainer, and save it in the working folder."""

import os
import pickle
import sys

peer, corpus, size = sys.argv[1], sys.argv[2], int(sys.argv[3])
if peer == "sentencepiece":
    import sentencepiece

    sentencepiece.SentencePieceTrainer.train(
        input=corpus,
        model_prefix="peer",
        model_type="bpe",
        vocab_size=size,
        byte_fallback=True,
        num_threads=os.cpu_count(),
        minloglevel=2,
    )
elif peer == "tokenizers":
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    tokenizer.train([corpus], trainers.BpeTrainer(vocab_size=size, initial_alphabet=alphabet, show_progress=False))
    tokenizer.save("peer.json")
else:
    import gigatoken

    with open("peer.pickle", "wb") as file:
        pickle.dump(gigatoken.train_bpe(gigatoken.TextFileSource([corpus], "\n"), size, []), file)
