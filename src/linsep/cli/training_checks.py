"""What `linsep train` refuses before it does any work."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from linsep.cli import pictures
from linsep.cli.scoring import check_report_path
from linsep.output import check_output

if TYPE_CHECKING:
    pass


def check_outputs(
    inputs: list[Any], output: Path | None, plot: Path | None, report: Path | None, can_film: bool
) -> None:
    if output is not None:
        check_output(output, inputs)
    if plot is not None:
        pictures.check_picture_path(
            plot, [*inputs, output], pictures.STILLS + pictures.FILMS * can_film
        )
    if report is not None:
        check_report_path(report, [*inputs, output, plot])


def check_model_fits(
    estimator: object, memory: str | None, scheduler: str | None, views: dict[str, Path | None]
) -> None:
    from linsep.estimators.choice import MaxEntChoice
    from linsep.estimators.multilabel import MultiLabelMaxEnt
    from linsep.estimators.perceptron import Perceptron
    from linsep.estimators.solving import LikelihoodEstimator
    from linsep.estimators.taggers import SequenceEstimator
    from linsep.io.resources import check_placing

    check_placing(memory, scheduler)
    asked = [name for name, path in views.items() if path is not None]
    wanted = [*["--memory"] * bool(memory), *["--scheduler"] * bool(scheduler), *asked]
    if isinstance(estimator, MultiLabelMaxEnt | MaxEntChoice) and wanted:
        raise ValueError(f"{wanted[0]} does not apply to a {type(estimator).__name__}.")
    if isinstance(estimator, SequenceEstimator) and "--report" in asked:
        raise ValueError("--report needs one label a row. For a tagger, use evaluate and --plot.")
    if scheduler is not None and not isinstance(estimator, LikelihoodEstimator):
        raise ValueError(
            "--scheduler needs --model maxent or crf. A perceptron visits one row after another."
        )
    if memory is not None and isinstance(estimator, Perceptron):
        raise ValueError("--memory needs --model maxent or averaged. This one jumps between rows.")
    if asked and (memory is not None or scheduler is not None):
        raise ValueError(
            f"{asked[0]} needs the rows in memory. Afterwards, linsep plot and linsep evaluate can "
            "show one file."
        )


def refuse_test_among(data: list[str], test: str | None) -> None:
    """A pattern can take in the test file unnoticed."""
    from linsep.io.paths import expand

    training = {Path(name).resolve() for name, _ in expand(data)}
    for name, _ in expand(test) if test is not None and len(training) > 1 else ():
        if Path(name).resolve() in training:
            raise ValueError(f"The test file {name} is also among the training files.")
