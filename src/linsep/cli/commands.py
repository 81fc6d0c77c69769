"""What every command shares: groups of options, progress, and how it ends."""

import dataclasses
import errno
import functools
import inspect
import os
import re
import sys
import warnings
from collections.abc import Callable
from typing import Any

import typer
from typer.core import TyperCommand

from linsep import progress
from linsep.cli.display import StatusDisplay, printable, say
from linsep.cli.interrupts import INTERRUPTED

_PARAMETER = re.compile(
    r"(?<!\S)(?:\S*[/\\]\S*|\S+\.[a-z]\w+)"  # a file's name, which stays as it is
    r"|(?<![\w'\"-])(?:(alpha|holdout|cv|epochs|pick|shuffle|tie|bias|tol|rows|runs|solver|threshold|memory|scheduler|format)"
    r"(?==| must)|(max_iter|max_updates|step_bound|learning_rate|min_count|label_case|class_weight"
    r"|n_jobs|l1_ratio|date_order))(?:='?([\w.+-]*\w)'?)?"
)


def in_option_words(message: str) -> str:
    """The library's message, with its parameters written as options."""

    def option(match: re.Match[str]) -> str:
        if not (name := (match[1] or match[2] or "").replace("_", "-")):
            return match[0]
        return f"--{name} {match[3]}" if match[3] else f"--{name}"

    return _PARAMETER.sub(option, message)


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuses `--test a b`, as from a pattern that the shell expanded: b would join DATA."""
        words, rest = list(args), super().parse_args(ctx, args)
        data = ctx.params.get("data")
        if isinstance(data, list | tuple) and len(data) > 1 and not ctx.resilient_parsing:
            for option, _, following in zip(words, words[1:], words[2:], strict=False):
                if option in ("--test", "--train") and following in data:
                    _fail(
                        f"{option} takes one path or pattern, but {following} follows it. Put a "
                        "pattern in quotes, and DATA before the options."
                    )
        return rest


def as_command(function: Callable[..., None]) -> Callable[..., None]:
    """Give each field of the function's dataclass parameters its own option, and guard the run."""
    parameters: list[inspect.Parameter] = []
    groups: dict[str, Any] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            parameters += inspect.signature(groups[name]).parameters.values()
        else:
            parameters.append(parameter)

    @functools.wraps(function)
    def command(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(
                **{each.name: values.pop(each.name) for each in dataclasses.fields(group)}
            )
        _run_guarded(lambda: function(**values))

    flat = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in parameters]
    command.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return command


def _run_guarded(run: Callable[[], None]) -> None:
    try:
        with StatusDisplay() as display, progress.listening(display), warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.filterwarnings("ignore", "Sending large graph")  # Dask's, about the weights
            warnings.showwarning = lambda message, *_: say(
                f"Warning: {in_option_words(str(message))}"
            )
            run()
            sys.stdout.flush()
    except KeyboardInterrupt:
        raise typer.Exit(INTERRUPTED) from None
    except OSError as error:
        if not _is_closed_pipe(error):
            _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        # The reader has seen enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except MemoryError:
        _fail("There is not enough memory for this job. With --memory, train keeps data on disk.")
    except (ValueError, ImportError) as error:
        _fail(in_option_words(str(error)))


def _is_closed_pipe(error: OSError) -> bool:
    is_windows_kind = os.name == "nt" and error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or is_windows_kind


def _fail(message: str) -> None:
    print(f"Error: {printable(message)}", file=sys.stderr)
    raise typer.Exit(2)
