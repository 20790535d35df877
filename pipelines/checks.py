"""`verify` and `check-cluster`."""

import importlib.util
import tempfile
import uuid
from collections.abc import Sequence

from corpusmill.core import storage
from corpusmill.core.artifact.checking import content_faults, differences, listing_faults
from corpusmill.core.artifact.manifest import find_manifest, read_manifest
from corpusmill.core.errors import InputError, RunError
from corpusmill.core.settings import Location, Locations
from corpusmill.pipelines import runners
from corpusmill.pipelines.job import Command, Summary
from corpusmill.pipelines.run import Run

_FAULTS_SHOWN = 10


class Verify(Command):
    """Check artifacts against their manifests: every file's size, checksum and rows, and that there is no other."""

    positional = ("artifacts",)

    artifacts: Locations
    """The artifacts' folders."""

    def run(self, flags: Sequence[str] = ()) -> Summary:
        files = []
        for path in self.artifacts:
            manifest = read_manifest(path)
            if faults := list(listing_faults(path, manifest)) or list(content_faults(path, manifest)):
                more = f"; and {len(faults) - _FAULTS_SHOWN} more" if faults[_FAULTS_SHOWN:] else ""
                raise InputError(
                    f"{path} does not match its manifest: {'; '.join(faults[:_FAULTS_SHOWN])}{more}. "
                    "Restore it, or run its job again."
                )
            files += manifest.files()
        return {"verified": len(self.artifacts), "files": len(files), "bytes": sum(file.bytes for file in files)}


class CheckCluster(Command):
    """Run the demo job on the runner that Beam's flags name, and compare its tables with a local run's."""

    positional = ("location",)

    location: Location
    """A folder that the workers can write to. The check works in a new folder there, and removes it if all is well."""

    def run(self, flags: Sequence[str] = ()) -> Summary:
        runners.checked_options(flags, [self.location])
        examples, remote = examples_folder(), f"{self.location}/corpusmill-check-{uuid.uuid4().hex[:8]}"
        storage.make_folders(f"{remote}/examples")
        for name in storage.children(examples):
            if not name.startswith(("_", ".")):
                storage.write_file(f"{remote}/examples/{name}", [storage.read_bytes(f"{examples}/{name}")])
        demo = f"{examples}/demo.yaml"
        Run(file=demo, set=[f"here={remote}/examples", f"output={remote}/out"]).run(flags)
        with tempfile.TemporaryDirectory() as local:
            Run(file=demo, set=[f"output={local}"]).run()
            names = [name for name in storage.children(local) if find_manifest(f"{local}/{name}")]
            Verify(artifacts=[f"{remote}/out/{name}" for name in names]).run()
            faults = [
                f"{name} ({what})" for name in names for what in differences(f"{local}/{name}", f"{remote}/out/{name}")
            ]
        if faults:
            raise RunError(f"These differ from a local run's: {', '.join(faults)}. The cluster's are in {remote}/out.")
        storage.remove(remote)
        return {"identical": True, "artifacts": len(names)}


def examples_folder() -> str:
    """The examples, in a checkout or an installed copy."""
    package = importlib.util.find_spec("corpusmill.examples")
    assert package and package.submodule_search_locations
    return next(iter(package.submodule_search_locations))
