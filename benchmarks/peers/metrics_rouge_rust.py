"""Mean ROUGE-1, 2 and L, by rouge-rust's fastest call."""

import fast_rouge
from metrics_segments import hypotheses, references

scores = fast_rouge.score_batch_flat(references, hypotheses)
for name in ("rouge1", "rouge2", "rougeL"):
    print(
        name, [sum(getattr(scores, f"{name}_{part}")) / len(references) for part in ("precision", "recall", "fmeasure")]
    )
