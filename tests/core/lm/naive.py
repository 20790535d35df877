"""The smoothings as the textbook writes them, on dicts."""

from collections import Counter, defaultdict

START, END = ("start",), ("end",)


def followers(sentences, order):
    table = defaultdict(Counter)
    for words in sentences:
        padded = [START, *words, END]
        for at in range(1, len(padded)):
            for length in range(min(at, order - 1) + 1):
                table[tuple(padded[at - length : at])][padded[at]] += 1
    return table


def model(sentences, order, smoothing, summary, k=1):
    """P(word | context). Discounts and weights are taken from the summary: other tests check them."""
    table = followers(sentences, order)
    vocabulary = {*table[()], "<unk>"}
    continued = defaultdict(Counter)
    for context, counts in table.items():
        if context:
            continued[context[1:]].update(counts.keys())

    def probability(context, word):
        counts, size = table.get(context, Counter()), len(context)
        if smoothing == "kneser-ney":
            counts = continued.get(context) or counts
        total = counts.total()
        if smoothing == "add-k":
            return (counts[word] + k) / (total + k * len(vocabulary))
        if smoothing == "mle":
            return counts[word] / total if total else 0
        lower = probability(context[1:], word) if context else 1 / len(vocabulary)
        if smoothing == "stupid-backoff":
            return counts[word] / total if counts[word] else 0.4 * (lower if context else 1 / total)
        if not total:
            return lower
        if smoothing == "interpolation":
            return summary["weights"][size] * counts[word] / total + (1 - summary["weights"][size]) * lower
        amounts = [0, *summary["discounts"][size], *([0] if smoothing == "katz" else [])]
        kept = {seen: count - amounts[min(count, len(amounts) - 1)] for seen, count in counts.items()}
        total += sum(kept.values()) == total
        rest = 1 - sum(kept.values()) / total
        if smoothing == "kneser-ney" or not context:
            return kept.get(word, 0) / total + rest * lower
        if word in kept:
            return kept[word] / total
        return rest * lower / (1 - sum(probability(context[1:], seen) for seen in kept))

    def scores(words):
        padded = [START, *(word if word in vocabulary else "<unk>" for word in words), END]
        return [probability(tuple(padded[max(0, at - order + 1) : at]), padded[at]) for at in range(1, len(padded))]

    return scores
