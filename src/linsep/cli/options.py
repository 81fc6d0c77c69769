"""The options that several commands share. One that is not given is None."""

import dataclasses
import inspect
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from linsep.files.reading import Dataset

Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA",
        help="A path, - for standard input, or sample:digits, :iris, :wine or :cancer.",
    ),
]
TestFile = Annotated[str | None, typer.Option(metavar="FILE", help="Also score on this file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
ModelName = Literal["maxent", "perceptron", "pocket", "averaged"]
_ESTIMATORS = {
    "maxent": "MaxEnt",
    "perceptron": "Perceptron",
    "pocket": "Pocket",
    "averaged": "AveragedPerceptron",
}


def option(group: str, help: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=f"({group}) {help}", metavar=metavar, show_default=False)


def given(options: Any) -> dict[str, Any]:
    return {name: value for name, value in dataclasses.asdict(options).items() if value is not None}


@dataclass(frozen=True)
class FileOptions:
    """How any file is read."""

    label: Annotated[
        str | None,
        option(
            "Data",
            "The label column. By default the one called label, class, target or y, else the last.",
            metavar="NAME|first|last",
        ),
    ] = None
    format: Annotated[
        Literal["table", "idx"] | None, option("Data", "By default it is recognised.")
    ] = None
    encoding: Annotated[
        str | None, option("Data", "The text encoding, if not UTF-8.", metavar="NAME")
    ] = None
    header: Annotated[
        bool | None,
        option("Data", "Whether a table's first row holds names.", "--header/--no-header"),
    ] = None
    separator: Annotated[
        str | None,
        option("Data", "What stands between a table's columns.", metavar="CHAR|tab|space"),
    ] = None
    decimal: Annotated[str | None, option("Data", "The decimal mark.", metavar=".|,")] = None

    def read_test(self, path: str, training: "Dataset", features: "FeatureOptions") -> "Dataset":
        """Read a file as the training file was read. Done before a fit, a bad one costs no time."""
        import numpy as np

        from linsep.files.reading import read_dataset, template_of

        encoder, options = features.encoder().fit(training.X), given(self)
        if training.source.format == "idx":
            options.pop("label", None)  # it named the training file's labels
        template = template_of(encoder, np.unique(training.y), vars(training.source))
        return read_dataset(path, like=template, **options)


@dataclass(frozen=True)
class TrainingDataOptions:
    rows: Annotated[
        int | None, option("Data", "Use only the first N training rows.", metavar="N")
    ] = None
    positive: Annotated[
        str | None, option("Data", "This label against all the rest.", metavar="LABEL")
    ] = None
    label_case: Annotated[
        Literal["merge", "keep"] | None, option("Data", "For labels such as Yes and yes.")
    ] = None

    def read(self, path: str, files: FileOptions, features: "FeatureOptions") -> "Dataset":
        from linsep.files.reading import read_dataset

        return read_dataset(path, **given(files), **given(self))


@dataclass(frozen=True)
class FeatureOptions:
    binarize: Annotated[
        float | None,
        option("Features", "Numbers become 1 above this, and 0 otherwise.", metavar="X"),
    ] = None
    categorical: Annotated[
        list[str] | None,
        option("Features", "Columns whose every value is a feature.", metavar="A,B|all"),
    ] = None
    ignore: Annotated[
        list[str] | None, option("Features", "Columns to leave out.", metavar="A,B")
    ] = None
    min_count: Annotated[
        int | None, option("Features", "Drop features that occur in fewer rows.", metavar="N")
    ] = None

    def encoder(self) -> Any:
        from linsep import Encoder

        settings = given(self)
        for name, value in given(self).items():
            if isinstance(value, list):
                columns = [column.strip() for each in value for column in each.split(",")]
                settings[name] = "all" if columns == ["all"] else columns or None
        return Encoder(**settings)


@dataclass(frozen=True)
class ModelOptions:
    model: Annotated[ModelName | None, typer.Option(help="The algorithm.")] = None
    seed: Annotated[
        int, typer.Option(min=0, max=2**63, metavar="N", help="Fixes every random choice.")
    ] = 0
    n_jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Threads. By default, all cores.")
    ] = None

    alpha: Annotated[
        float | None, option("MaxEnt", "The penalty's strength. Default: 1.", metavar="X")
    ] = None
    scale: Annotated[
        Literal["none", "range", "std"] | None,
        option(
            "MaxEnt",
            "Treat columns as if divided by this; also for the averaged perceptron. "
            "Default: std for tables, range for IDX.",
        ),
    ] = None
    solver: Annotated[
        Literal["auto", "newton", "lbfgs", "gis", "iis"] | None,
        option("MaxEnt", "All reach the same optimum. Default: newton."),
    ] = None
    pairs: Annotated[
        Literal["all", "observed"] | None,
        option("MaxEnt", "Which (feature, label) pairs have a weight. Default: all."),
    ] = None
    step_bound: Annotated[
        float | None, option("MaxEnt", "Iterative scaling: every row's feature total.", metavar="X")
    ] = None
    tol: Annotated[
        float | None,
        option(
            "MaxEnt",
            "Stop this near the minimum, relatively. 0 runs all iterations. Default: 1e-6.",
            metavar="X",
        ),
    ] = None
    max_iter: Annotated[int | None, option("MaxEnt", "The cap on iterations.", metavar="N")] = None
    no_intercept: Annotated[
        bool | None, option("MaxEnt", "Fit no intercept.", "--no-intercept")
    ] = None
    class_weight: Annotated[
        Literal["balanced"] | None, option("MaxEnt", "Give every class the same total weight.")
    ] = None
    threshold: Annotated[
        float | None,
        option(
            "MaxEnt",
            "Predict the second of two classes above this probability. Default: 0.5.",
            metavar="P",
        ),
    ] = None
    verbose: Annotated[
        bool | None, option("MaxEnt", "Print the objective after each iteration.", "--verbose")
    ] = None

    pick: Annotated[
        Literal["next", "same", "first", "random"] | None,
        option(
            "Perceptrons", "The row to check after an update. Default: next; random for the pocket."
        ),
    ] = None
    shuffle: Annotated[
        Literal["never", "once", "epoch"] | None,
        option("Perceptrons", "When to shuffle the rows. Default: never; epoch for averaged."),
    ] = None
    tie: Annotated[
        Literal["negative", "positive", "mistake"] | None,
        option("Perceptrons", "What a score of zero means. Default: negative."),
    ] = None
    learning_rate: Annotated[float | None, option("Perceptrons", "Default: 1.", metavar="X")] = None
    bias: Annotated[
        float | None,
        option("Perceptrons", "The constant input; 0 gives no intercept. Default: 1.", metavar="X"),
    ] = None
    max_updates: Annotated[
        int | None,
        option("Perceptrons", "The cap. Default: 100,000; 1,000 for the pocket.", metavar="N"),
    ] = None
    epochs: Annotated[
        int | None,
        option("Perceptrons", "Passes of the averaged perceptron. Default: 10.", metavar="N"),
    ] = None

    def estimator(self, encoder: Any, default_model: str) -> Any:
        import linsep

        model = self.model or default_model
        kind = getattr(linsep, _ESTIMATORS[model])
        accepted, settings = inspect.signature(kind).parameters, given(self)
        settings.pop("model", None)
        settings["random_state"] = settings.pop("seed")
        if "verbose" not in accepted:
            settings.pop("verbose", None)
        if "fit_intercept" in accepted and settings.pop("no_intercept", False):
            settings["fit_intercept"] = False
        if foreign := [name for name in settings if name not in accepted]:
            name = foreign[0].replace("_", "-")
            hint = " Use --bias 0." if name == "no-intercept" and "bias" in accepted else ""
            raise ValueError(f"--{name} does not apply to --model {model}.{hint}")
        if self.scale == "none":
            settings["scale"] = None
        return kind(encoder=encoder, **settings)

    def scale_for(self, estimator: Any, file_format: str) -> None:
        """Files come in any units, so here scaling is the default."""
        if self.scale is None and hasattr(estimator, "scale"):
            estimator.set_params(scale={"table": "std", "idx": "range"}.get(file_format))
