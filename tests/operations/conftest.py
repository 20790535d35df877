import gc
import json
import logging
import os
import socket
import uuid

import fsspec
import pytest

from corpusmill.core import storage
from tests.operations.servers import serving

# Beam and the cloud clients are many objects, which the collector would otherwise keep walking.
gc.set_threshold(200_000, 50)


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """No test here may look up or reach another host."""

    def guarded(function, host_of):
        def call(*arguments, **keywords):
            assert host_of(*arguments, **keywords) in ("localhost", "127.0.0.1", "::1", None)
            return function(*arguments, **keywords)

        return call

    def host(sock, address):
        return address[0] if isinstance(address, tuple) else None

    monkeypatch.setattr(socket, "getaddrinfo", guarded(socket.getaddrinfo, lambda host, *_, **__: host))
    monkeypatch.setattr(socket.socket, "connect", guarded(socket.socket.connect, host))


@pytest.fixture(scope="session")
def stores(tmp_path_factory):
    """An S3 server and a GCS emulator, each with a bucket named `bucket`, and an environment that knows only them."""
    with serving(tmp_path_factory.mktemp("stores"), "s3", "gcs") as (s3, gcs), pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_", "GOOGLE_"))]:
            patch.delenv(name)
        environment = {
            "AWS_ENDPOINT_URL": s3,
            "AWS_ACCESS_KEY_ID": "test-key",
            "AWS_SECRET_ACCESS_KEY": "test-secret",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "STORAGE_EMULATOR_HOST": gcs,
            "FSSPEC_GS": json.dumps({"token": "anon"}),
            # Otherwise gcsfs asks Google's gRPC service for the bucket's layout.
            "GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT": "false",
        }
        for name, value in environment.items():
            patch.setenv(name, value)
        patch.setitem(fsspec.config.conf, "gs", {"token": "anon"})
        storage.file_system("s3://bucket").mkdir("bucket")
        yield environment


@pytest.fixture
def place(request, tmp_path):
    """A function from `local`, `s3` or `gs` to a new empty folder there."""

    def new(scheme):
        if scheme == "local":
            return str(tmp_path)
        request.getfixturevalue("stores")
        return f"{scheme}://bucket/{uuid.uuid4().hex[:8]}"

    return new


@pytest.fixture(scope="session")
def portable(tmp_path_factory, stores):
    """The flags for Beam's job service, with an external worker pool that can reach the stores."""
    with serving(tmp_path_factory.mktemp("portable"), "job_service", "worker_pool") as (service, pool):
        yield [
            "--runner=PortableRunner",
            f"--job_endpoint={service}",
            "--environment_type=EXTERNAL",
            f"--environment_config={pool}",
            "--shared_filesystem",
        ]


@pytest.fixture(scope="session")
def dask_cluster(stores):
    """A scheduler with two worker processes, which can reach the stores."""
    import dask
    from distributed import LocalCluster

    quiet = {"distributed.worker.profile.enabled": False, "distributed.admin.tick.interval": "1s"}
    with (
        dask.config.set(quiet),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        with cluster.get_client() as client:
            client.run(gc.set_threshold, *gc.get_threshold())
        yield cluster


@pytest.fixture(scope="session")
def dask(dask_cluster):
    return ["--runner=DaskRunner", f"--dask_client_address={dask_cluster.scheduler_address}"]


@pytest.fixture(scope="session")
def threads():
    return ["--direct_num_workers=3"]


@pytest.fixture(scope="session")
def processes():
    return ["--direct_running_mode=multi_processing", "--direct_num_workers=2"]
