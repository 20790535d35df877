"""KenLM's programs, built from its source distribution.

That takes CMake, a C++ compiler and Boost: on Debian, `libboost-{program-options,system,thread,test}-dev`.
"""

import subprocess
import tarfile
from pathlib import Path

from benchmarks.harness import HOME, Bench

_RELEASE = "kenlm-0.3.0"


def programs(bench: Bench) -> Path:
    """The folder of `lmplz`, `build_binary` and `query`."""
    build = HOME / _RELEASE / "build"
    if not (build / "bin/lmplz").exists():
        pip = [bench.python("setuptools", "wheel", "cmake"), "-m", "pip", "download", "--quiet", "--dest", HOME]
        subprocess.run([*pip, "--no-deps", "--no-build-isolation", _RELEASE.replace("-", "==")], check=True)
        with tarfile.open(HOME / f"{_RELEASE}.tar.gz") as archive:
            archive.extractall(HOME, filter="data")
        subprocess.run(["cmake", "-S", build.parent, "-B", build, "-DCMAKE_BUILD_TYPE=Release"], check=True)
        subprocess.run(["cmake", "--build", build, "-j2", "--target", "lmplz", "build_binary", "query"], check=True)
    return build / "bin"
