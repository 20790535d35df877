"""Servers on loopback. `python servers.py NAME` prints an address, and serves until stdin ends."""

import contextlib
import gc
import logging
import os
import subprocess
import sys


def s3():
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    return f"http://127.0.0.1:{server.get_host_and_port()[1]}", server


def gcs():
    from gcp_storage_emulator.server import create_server

    server = create_server("127.0.0.1", 0, in_memory=True, default_bucket="bucket")
    server.start()
    return f"http://127.0.0.1:{server._api._httpd.server_port}", server


def job_service():
    from apache_beam.runners.portability.fn_api_runner.worker_handlers import ExternalWorkerHandler
    from apache_beam.runners.portability.local_job_service import LocalJobServicer

    from corpusmill.pipelines.processes import serving_on_loopback

    loopback = serving_on_loopback()
    loopback.__enter__()
    ExternalWorkerHandler.host_from_worker = lambda self: "localhost"
    service = LocalJobServicer(staging_dir=os.getcwd())
    return f"localhost:{service.start_grpc_server()}", (service, loopback)


def worker_pool():
    from apache_beam.runners.worker.worker_pool_main import BeamFnExternalWorkerPoolServicer

    return BeamFnExternalWorkerPoolServicer.start(host="localhost")


@contextlib.contextmanager
def serving(folder, *names):
    """The addresses of new servers. They end with the block, or with this process."""
    with contextlib.ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        commands = ([sys.executable, "-P", __file__, name] for name in names)
        servers = [stack.enter_context(subprocess.Popen(command, cwd=folder, **pipes)) for command in commands]
        addresses = [server.stdout.readline().strip() for server in servers]
        assert all(addresses), f"one of {names} did not start"
        yield addresses


if __name__ == "__main__":
    gc.set_threshold(200_000, 50)
    logging.disable(logging.WARNING)
    address, kept_alive = globals()[sys.argv[1]]()
    print(address, flush=True)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.stdin.read()
    os._exit(0)
