"""The Flex Template's entry point. A launch is one Dataflow job, so its `command` is one corpusmill command line."""

import argparse
import shlex
import string
import sys

from corpusmill.pipelines import cli
from corpusmill.pipelines.jobfile import dates
from corpusmill.pipelines.runners import beam_flags

parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("--command", required=True)
launch, rest = parser.parse_known_args()
# The launcher writes its flags as --name=value, and may add some that this release of Beam does not know.
flags = [flag for flag in rest if not flag.startswith("--") or flag.partition("=")[0] in beam_flags()]
sys.exit(cli.run([*shlex.split(string.Template(launch.command).safe_substitute(dates())), *flags, "--json-logs"]))
