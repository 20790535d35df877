"""Mean ROUGE-1, 2 and L."""

from metrics_segments import hypotheses, references
from rouge_score.rouge_scorer import RougeScorer

names = ["rouge1", "rouge2", "rougeL"]
scores = list(map(RougeScorer(names).score, references, hypotheses))
for name in names:
    print(name, [sum(row[name][part] for row in scores) / len(scores) for part in range(3)])
