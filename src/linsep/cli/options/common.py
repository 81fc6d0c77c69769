"""Single arguments and options that several commands take, and what builds the groups."""

import csv
import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from linsep.model.linear import Classifier


Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA",
        help="A path, - for standard input, or sample:digits, :iris, :wine or :cancer.",
    ),
]
SeveralData = Annotated[
    list[str],
    typer.Argument(
        metavar="DATA...",
        help="Paths or patterns, - for standard input, or sample:digits, :iris, :wine or :cancer.",
    ),
]
BatchMemory = Annotated[
    str | None,
    typer.Option(
        metavar="SIZE", help="Read smaller batches, to need about this much memory at most."
    ),
]
TestFile = Annotated[str | None, typer.Option(metavar="FILE", help="Also score on this file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file that train -o wrote.")]
Threshold = Annotated[
    float | None,
    typer.Option(metavar="P", help="Predict the second of two classes above this probability."),
]


def load_classifier(path: Path, threshold: float | None = None) -> "Classifier":
    from linsep.model.linear import check_threshold, labeller_of
    from linsep.model.multilabel import MultiLabel, checked_thresholds
    from linsep.persist.model_file import read_model

    model = labeller_of(read_model(path))
    if threshold is None:
        return model
    if "threshold" not in model.parameters and model.has_probabilities:
        raise ValueError(f"--threshold does not apply to a {model.estimator}.")
    if not model.has_probabilities:
        raise ValueError(f"--threshold needs MaxEnt. A {model.estimator} has no probabilities.")
    (checked_thresholds if isinstance(model, MultiLabel) else check_threshold)(
        threshold, len(model.classes)
    )
    return model.with_parameters(threshold=threshold)


def split_names(values: list[str] | None) -> list[str]:
    """A column option can be repeated, or list several with commas."""
    return [name.strip() for each in values or [] for name in next(csv.reader([each]), [])]


def option(group: str, help: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(
        *names, help=help, metavar=metavar, show_default=False, rich_help_panel=group
    )


def choice(group: str, help: str, names: Sequence[str]) -> Any:
    """For names that the library lists, and checks itself."""
    return typer.Option(
        help=help,
        rich_help_panel=group,
        metavar=f"<{'|'.join(names)}>",
        autocompletion=lambda: list(names),
        show_default=False,
    )


def given(options: Any) -> dict[str, Any]:
    return {name: value for name, value in dataclasses.asdict(options).items() if value is not None}


ReportFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE.html", help="Write a page of scores, curves and mistakes."),
]
