"""What a pipeline needs before it leaves this machine: paths that workers can reach, and the package itself."""

import base64
import hashlib
import importlib.metadata
import importlib.resources
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from corpusmill.core import storage
from corpusmill.core.errors import UsageError

_LOOPBACK = re.compile(r"(\w+://)?(localhost|127\.[\d.]+|\[::1\])(:\d+)?")
_LAYERS = ("core", "transforms", "pipelines")


def check_paths(runner: str, options: dict[str, Any], paths: Iterable[str]) -> None:
    """Refuse local paths, unless the workers are known to see this machine's files."""
    if _workers_are_local(runner, options) or (options["shared_filesystem"] and runner != "dataflow"):
        return
    remedy = "" if runner == "dataflow" else ", or --shared_filesystem if every worker has the same folders mounted"
    for path in paths:
        if storage.is_local(path):
            raise UsageError(f"{runner} workers cannot reach the local path {path}. Give a gs:// or s3:// URL{remedy}.")
    schemes = ("gs://",) if runner == "dataflow" else ("gs://", "s3://")
    if not (options["temp_location"] or "").startswith(schemes):
        raise UsageError(
            f"{runner} workers need shared scratch. Give --temp_location a {' or '.join(schemes)} URL{remedy}."
        )


def _workers_are_local(runner: str, options: dict[str, Any]) -> bool:
    if runner == "dask":
        return not options["scheduler_file"] and bool(_LOOPBACK.fullmatch(options["address"] or "localhost"))
    # A job service on localhost proves nothing: it is often a forwarded port.
    return runner == "direct" or (runner != "dataflow" and options["environment_type"] == "LOOPBACK")


def needs_wheel(runner: str, options: dict[str, Any]) -> bool:
    """Whether the workers start from Beam's stock image, which installs the packages that come with a job."""
    has_package = options["sdk_container_image"] or options["sdk_location"] == "container"
    return not (runner == "dask" or has_package or _workers_are_local(runner, options))


def build_wheel(folder: str, paths: Iterable[str]) -> str:
    """Pack the code that is running, from a checkout or an installed copy, with its dependencies at their versions."""
    release = importlib.metadata.distribution("corpusmill")
    names = [re.split(r"[^\w.-]", line)[0] for line in release.requires or () if "extra ==" not in line]
    names += sorted({storage.SCHEMES[path.partition("://")[0]].library for path in paths if not storage.is_local(path)})
    requires = "".join(f"Requires-Dist: {name}=={importlib.metadata.version(name)}\n" for name in names)
    info = f"corpusmill-{release.version}.dist-info"
    files = {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: corpusmill\nVersion: {release.version}\n{requires}".encode(),
        f"{info}/WHEEL": b"Wheel-Version: 1.0\nGenerator: corpusmill\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    for layer in _LAYERS:
        root = Path(str(importlib.resources.files(f"corpusmill.{layer}")))
        sources = (file for file in sorted(root.rglob("*")) if file.is_file() and "__pycache__" not in file.parts)
        files |= {f"corpusmill/{layer}/{file.relative_to(root)}": file.read_bytes() for file in sources}
    path = f"{folder}/corpusmill-{release.version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as wheel:
        record = ""
        for name, content in files.items():
            wheel.writestr(name, content)
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
            record += f"{name},sha256={digest},{len(content)}\n"
        wheel.writestr(f"{info}/RECORD", f"{record}{info}/RECORD,,\n")
    return path
