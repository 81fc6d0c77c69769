"""What every command shares: groups of options, progress, and how it ends."""

import contextlib
import dataclasses
import errno
import functools
import inspect
import os
import stat
import sys
import warnings
from collections.abc import Callable
from typing import Any

import typer
from typer.core import TyperCommand

from linsep import progress
from linsep.cli.display import StatusDisplay, printable, say
from linsep.cli.interrupts import INTERRUPTED
from linsep.messages import Option, worded

_FIRST_GROUPS = "Arguments", "Options", "Rows", "Data", "Features"
_OTHER_NAMES = {
    "coef_init": "--start",
    "intercept_init": "--start",
    "random_state": "--seed",
    "verbatim": "--categorical or --ignore",
    "MultiLabelMaxEnt": "--model multilabel",
    "Pocket": "--model pocket",
    "separability(X, y)": "linsep separable",
}


def in_option_words(text: object) -> str:
    """One of the library's messages, with its parameters as options."""
    return worded(text, _option)


def _option(option: Option) -> str:
    name, value = option
    flag = _OTHER_NAMES.get(name) or f"--{'no-' * (value is False)}{name.replace('_', '-')}"
    return (
        flag
        if value is ... or value is NotImplemented or isinstance(value, bool)
        else f"{flag} {value}"
    )


class Command(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Under the title of each one's group."""
        groups: dict[str, list[Any]] = {title: [] for title in _FIRST_GROUPS}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                title = getattr(parameter, "rich_help_panel", None) or "Options"
                is_argument = parameter.param_type_name == "argument"
                groups.setdefault("Arguments" if is_argument else title, []).append(record)
        for title, records in groups.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)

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
            warnings.simplefilter("ignore", DeprecationWarning)  # some libraries' are both kinds
            warnings.filterwarnings("ignore", "Sending large graph")  # Dask's, about the weights
            say_once = functools.cache(say)
            warnings.showwarning = lambda text, *_: say_once(f"Warning: {in_option_words(text)}")
            with contextlib.redirect_stdout(_Output(sys.stdout)):
                run()
                sys.stdout.flush()
    except KeyboardInterrupt:
        raise typer.Exit(INTERRUPTED) from None
    except _ClosedPipe:
        # The reader has seen enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except MemoryError:
        _fail("There is not enough memory for this job. With --memory, train keeps data on disk.")
    except (ValueError, ImportError) as error:
        _fail(in_option_words(error))


class _ClosedPipe(Exception):
    pass


class _Output:
    """Standard output, whose closed pipe is thus told from any other failure to write."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        return self._guarded(self._stream.write, text)

    def flush(self) -> None:
        self._guarded(self._stream.flush)

    def _guarded(self, action: Callable[..., Any], *args: Any) -> Any:
        try:
            return action(*args)
        except OSError as error:
            # Windows reports it as an invalid argument.
            is_invalid = error.errno == errno.EINVAL and stat.S_ISFIFO(
                os.fstat(self.fileno()).st_mode
            )
            if is_invalid or isinstance(error, BrokenPipeError):
                raise _ClosedPipe from None
            raise


def _fail(message: str) -> None:
    print(f"Error: {printable(message)}", file=sys.stderr)
    raise typer.Exit(2)
