"""Time jobs beside their peers. Each subject's module has `CASES`, a dict of functions that take a `Bench`."""

import argparse
import importlib
import os
import pkgutil
import shutil
import tempfile
from pathlib import Path

from benchmarks.harness import HOME, Bench


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.name != "__main__"]
    modules = (importlib.import_module(f"benchmarks.{name}") for name in names)
    cases = {name: case for module in modules for name, case in getattr(module, "CASES", {}).items()}
    parser = argparse.ArgumentParser(prog="scripts/bench", description="Time jobs beside their peers.")
    parser.add_argument("corpus", type=Path, help="plain UTF-8 text, a sentence a line")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(cases)}; by default, all")
    parser.add_argument("--held-out", type=Path, help="text to score; by default, the corpus")
    parser.add_argument("--data", type=Path, default=os.environ.get("CORPUSMILL_DATA", "."), help="the public corpora")
    options = parser.parse_intermixed_args()
    if unknown := set(options.cases) - set(cases):
        parser.error(f"no case is called {', '.join(unknown)}")
    HOME.mkdir(exist_ok=True)
    print("| job | time | memory | peer | time | memory | ratio |\n|---|--:|--:|---|--:|--:|--:|")
    for name in options.cases or cases:
        work = Path(tempfile.mkdtemp(dir=HOME))
        try:
            paths = (options.corpus, options.held_out or options.corpus, options.data)
            cases[name](Bench(*(path.resolve() for path in paths), work))
        finally:
            shutil.rmtree(work)


main()
