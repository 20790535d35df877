"""A warm process that forks a command line for each request on stdin, and lets it meet a fault.

A request has `arguments`, and either `file_limit` in bytes or a `signal` that comes just before change number `at` to
the file system. The reply has the exit `status`, `stderr`, and the `changes` that were begun.
"""

import json
import os
import resource
import sys
import tempfile
import traceback

from corpusmill.pipelines import cli

CHANGES = ("os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.chmod", "ctypes.dlsym")


def sabotage(request, journal):
    count = 0

    def hook(event, arguments):
        nonlocal count
        if event in CHANGES or (event == "open" and arguments[2] & os.O_CREAT):
            count, is_time = count + 1, count == request.get("at")
            os.write(journal, f"{event} {arguments[:2]}\n".encode())
            if is_time:
                os.kill(os.getpid(), request["signal"])

    if "file_limit" in request:
        resource.setrlimit(resource.RLIMIT_FSIZE, (request["file_limit"],) * 2)
    else:
        sys.addaudithook(hook)


def serve(request):
    reader, writer = os.pipe()
    with tempfile.TemporaryFile("a+") as journal, open(reader) as stderr:
        if (child := os.fork()) == 0:
            os.dup2(writer, 2)
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            sys.argv[1:] = request["arguments"]
            sabotage(request, journal.fileno())
            try:
                cli.main()
            finally:
                traceback.print_exc()
                os._exit(99)
        os.close(writer)
        errors, status = stderr.read(), os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        journal.seek(0)
        return {"status": status, "stderr": errors, "changes": journal.read().splitlines()}


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    # One worker needs no thread pool, whose threads a child would lack.
    assert cli.run([*sys.argv[1:], "--direct_num_workers=1", "--json"]) == 0
    sys.stdout.flush()
    for line in sys.stdin:
        print(json.dumps(serve(json.loads(line))), flush=True)
