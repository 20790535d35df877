"""The hypotheses and references that a peer's last two arguments name."""

import sys
from pathlib import Path

hypotheses, references = (Path(name).read_text().split("\n")[:-1] for name in sys.argv[-2:])
