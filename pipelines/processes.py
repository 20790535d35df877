"""Worker processes for `--direct_running_mode=multi_processing`.

Beam's own are started anew for each pipeline, and it waits for ever on one that dies. These serve one pipeline after
another, end when the driver does, and turn a death into an error.
"""

import contextlib
import functools
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from typing import Any
from unittest import mock

from apache_beam.portability import python_urns
from apache_beam.portability.api import beam_fn_api_pb2
from apache_beam.runners.portability.fn_api_runner import worker_handlers
from apache_beam.runners.worker.sdk_worker import SdkHarness
from grpc import RpcError
from grpc._server import _Server

from corpusmill.core.errors import RunError
from corpusmill.core.scratch import forget_loaded

_SECONDS_TO_DIE = 5
_idle: list["subprocess.Popen[str]"] = []


@contextlib.contextmanager
def serving_on_loopback() -> Iterator[None]:
    """Beam's engine would offer its gRPC services, which ask for no password, on every interface."""
    bind = _Server.add_insecure_port
    with mock.patch.object(_Server, "add_insecure_port", lambda self, at: bind(self, at.replace("[::]", "localhost"))):
        yield


@contextlib.contextmanager
def worker_processes() -> Iterator[None]:
    deaths, report = list[int](), threading.excepthook

    def unless_disconnected(failure: threading.ExceptHookArgs) -> None:
        if not isinstance(failure.exc_value, RpcError):
            report(failure)

    handlers = {python_urns.SUBPROCESS_SDK: (functools.partial(_Worker, deaths), bytes)}
    with (
        serving_on_loopback(),
        mock.patch.dict(worker_handlers.WorkerHandler._registered_environments, handlers),
        mock.patch.object(threading, "excepthook", unless_disconnected),
    ):
        try:
            yield
        except Exception:
            if not deaths:
                raise
            raise RunError(
                f"A worker process died (status {deaths[0]}), perhaps for lack of memory. "
                "Run again, with fewer workers if so (--direct_num_workers)."
            ) from None


class _Worker(worker_handlers.GrpcWorkerHandler):
    def __init__(self, deaths: list[int], command: bytes, *services: Any) -> None:
        super().__init__(*services)
        self._deaths, self._closed = deaths, threading.Event()

    def start_worker(self) -> None:
        _idle[:] = [process for process in _idle if process.poll() is None]
        # In a session of its own, a worker does not get the terminal's Ctrl-C.
        self._process = (_idle and _idle.pop()) or subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            text=True,
            start_new_session=True,
        )
        print(self.control_address, self.worker_id, file=self._process.stdin, flush=True)
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while not self._closed.wait(0.1):
            if self._process.poll() is not None:
                self._fail_requests()

    def _fail_requests(self) -> None:
        for name, future in list(self.control_conn._futures_by_id.items()):
            future.set(beam_fn_api_pb2.InstructionResponse(instruction_id=name, error="The worker has ended."))

    def close(self) -> None:
        self._closed.set()
        if sys.exception() or self.control_conn._input is None:
            # A dying process closes its connections a moment before it has a status.
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._deaths.append(self._process.wait(_SECONDS_TO_DIE if self.data_conn._exception else 0))
            self._process.kill()
            self._process.communicate()
            self._fail_requests()
        else:
            _idle.append(self._process)
        with contextlib.suppress(RpcError):
            super().close()

    def stop_worker(self) -> None:
        pass


def _serve(address: str, worker_id: str) -> None:
    SdkHarness(address, worker_id=worker_id).run()
    forget_loaded()


if __name__ == "__main__":
    for line in sys.stdin:
        threading.Thread(target=_serve, args=line.split(), daemon=True).start()
    os._exit(0)
