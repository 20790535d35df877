"""Parse with disco-dop 0.5.2's exhaustive CKY: RULES LEXICON SENTENCES OUTPUT. Runs on Python 3.6.

The grammar is in bitpar's format. Each output line is a log probability and a derivation, or empty for no parse.
"""

import sys
from pathlib import Path

from discodop import kbest, pcfg
from discodop.containers import Grammar

rules, lexicon, sentences = (Path(path).read_text(encoding="utf-8") for path in sys.argv[1:4])
grammar = Grammar(rules, lexicon, start="ROOT")
with open(sys.argv[4], "w", encoding="utf-8") as output:
    for line in sentences.splitlines():
        chart, _ = pcfg.parse(line.split(), grammar)
        if chart:
            derivation, cost = kbest.lazykbest(chart, 1)[0][0]
            output.write(f"{-cost}\t{derivation}")
        output.write("\n")
