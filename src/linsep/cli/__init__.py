"""The `linsep` command. Commands import the library only once they run, to keep `--help` quick."""

import gc
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from linsep.cli.commands import (
    compile,
    evaluate,
    explain,
    export,
    plot,
    predict,
    separable,
    train,
    trials,
)
from linsep.cli.interrupts import ending_on_signals
from linsep.cli.running import Command, as_command

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    train.train,
    predict.predict,
    evaluate.evaluate,
    explain.explain,
    export.export,
    trials.trials,
    separable.separable,
    plot.plot,
    compile.compile,
):
    app.command(cls=Command, no_args_is_help=command is not compile.compile)(as_command(command))


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"linsep {version('linsep')}")
        raise typer.Exit


@app.callback()
def _root(
    show_version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Fast, exact linear classifiers: the perceptron, the pocket algorithm and maximum entropy."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # A terminal that lacks a label's characters must not end the run. Into a pipe or a file,
        # Windows would write its own code page.
        encoding = None if stream.isatty() else "utf-8"
        stream.reconfigure(encoding=encoding, errors="backslashreplace")  # type: ignore[union-attr]
    # Searching the libraries' objects for cycles would take a fifth of a short command's time.
    gc.set_threshold(2_000_000)
    try:
        with ending_on_signals():
            _run()
    finally:
        gc.freeze()


def _run() -> None:
    app(prog_name="linsep", windows_expand_args=False)  # the readers expand patterns


# CPython maps and frees a piece of its stack whenever calls cross the end of one, which in deep
# imports can take a quarter of a second. After one large frame, all the others fit the same piece.
_run.__code__ = _run.__code__.replace(co_stacksize=2**16)
