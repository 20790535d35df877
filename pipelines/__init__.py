"""One job per command. Each is a class here, such as `Ngrams(inputs="corpus.txt", output="counts").run()`."""

from typing import Any

from corpusmill.pipelines.commands import COMMANDS, command_class


def __getattr__(attribute: str) -> Any:
    if attribute == "pipeline":
        from corpusmill.pipelines.runners import pipeline

        return pipeline
    for name, (home, _) in COMMANDS.items():
        if home.endswith(f":{attribute}"):
            return command_class(name)
    raise AttributeError(f"module {__name__!r} has no attribute {attribute!r}")
