import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from corpusmill.pipelines import cli

# Cloud clients must never look for a metadata server.
os.environ |= {"NO_GCE_CHECK": "true", "AWS_EC2_METADATA_DISABLED": "true", "GCSFS_NO_TELEMETRY": "true"}
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public corpora, which are not part of the project."""
    if "CORPUSMILL_DATA" not in os.environ:
        pytest.skip("CORPUSMILL_DATA is not set")
    return Path(os.environ["CORPUSMILL_DATA"])


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[1] / "examples"


@pytest.fixture
def corpusmill(capsys):
    """Run a command line in this process, and give its exit code, stdout and stderr."""

    def run(*arguments):
        code = cli.run([str(argument) for argument in arguments])
        return code, *capsys.readouterr()

    return run
