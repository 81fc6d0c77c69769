"""The options that choose and set up a model."""

import contextlib
import inspect
import pkgutil
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from linsep.cli.options.common import choice, given, option
from linsep.optimize.solvers import SOLVERS

if TYPE_CHECKING:
    from linsep.io.datasets import Dataset

ModelName = Literal[
    "maxent",
    "perceptron",
    "pocket",
    "averaged",
    "multilabel",
    "choice",
    "crf",
    "sequence-perceptron",
]
_ESTIMATORS = {
    "maxent": "maxent:MaxEnt",
    "perceptron": "perceptron:Perceptron",
    "pocket": "perceptron:Pocket",
    "averaged": "averaged:AveragedPerceptron",
    "multilabel": "multilabel:MultiLabelMaxEnt",
    "choice": "choice:MaxEntChoice",
    "crf": "crf:CRF",
    "sequence-perceptron": "sequence_perceptron:SequencePerceptron",
}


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
        str | None,
        option("MaxEnt", "The penalty's strength, or cv to choose it. Default: 1.", metavar="X|cv"),
    ] = None
    l1_ratio: Annotated[
        float | None,
        option("MaxEnt", "The share of L1, which gives exact zeros. Default: 0.", metavar="X"),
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
        str | None,
        choice("MaxEnt", "All reach the same optimum. Default: newton.", list(SOLVERS)),
    ] = None
    pairs: Annotated[
        Literal["all", "observed"] | None,
        option(
            "MaxEnt",
            "Which (feature, label) pairs have a weight. Default: all; observed for taggers.",
        ),
    ] = None
    step_bound: Annotated[
        float | None, option("MaxEnt", "Iterative scaling: every row's feature total.", metavar="X")
    ] = None
    tol: Annotated[
        float | None,
        option(
            "MaxEnt",
            "Stop once the proven gap is this small. 0 runs all iterations. Default: 1e-6.",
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
        str | None,
        option(
            "MaxEnt",
            "Predict the second of two classes, or each of several labels, above this "
            "probability. For several, cv chooses it. Default: 0.5.",
            metavar="P|cv",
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
    start: Annotated[
        str | None,
        option(
            "Perceptrons",
            "The first weights, any intercept before the others.",
            metavar="W0,W1,...",
        ),
    ] = None
    epochs: Annotated[
        int | None,
        option(
            "Perceptrons",
            "Passes of the averaged or sequence perceptron. Default: 10.",
            metavar="N",
        ),
    ] = None

    def estimator(self, encoder: Any, default_model: str) -> Any:
        model = self.model or default_model
        kind = pkgutil.resolve_name(f"linsep.estimators.{_ESTIMATORS[model]}")
        accepted, settings = inspect.signature(kind).parameters, given(self)
        settings.pop("model", None)
        if "max_updates" in accepted:
            settings.pop("start", None)
        settings["random_state"] = settings.pop("seed")
        if "verbose" not in accepted:
            settings.pop("verbose", None)
        if "fit_intercept" in accepted and settings.pop("no_intercept", False):
            settings["fit_intercept"] = False
        if foreign := [name for name in settings if name not in accepted]:
            name = foreign[0].replace("_", "-")
            hint = " Use --bias 0." if name == "no-intercept" and "bias" in accepted else ""
            raise ValueError(f"--{name} does not apply to --model {model}.{hint}")
        for name in settings.keys() & {"alpha", "threshold"}:
            with contextlib.suppress(ValueError):  # the estimator says what else it takes
                settings[name] = float(settings[name])
        if self.scale == "none":
            settings["scale"] = None
        return kind(encoder=encoder, **settings)

    def starting_weights(self, encoder: Any, X: Any) -> dict[str, Any]:
        """With more than two classes, semicolons stand between their weights."""
        if self.start is None:
            return {}
        import numpy as np

        from linsep import alerts
        from linsep.parameters import unfitted

        with alerts.collecting():
            count = len(unfitted(encoder).fit(X).get_feature_names_out())
        try:
            rows = np.array([each.split(",") for each in self.start.split(";")], np.float64)
        except ValueError:
            rows = np.empty((0, 0))
        if rows.shape[1] == count + 1:
            return {"coef_init": rows[:, 1:], "intercept_init": rows[:, 0]}
        if rows.shape[1] != count:
            raise ValueError(
                f"--start needs {count:,} numbers between commas, or an intercept and then those."
            )
        return {"coef_init": rows}

    def estimator_for(self, encoder: Any, dataset: "Dataset") -> Any:
        """A file of sentences, or of several labels a row, selects its kind of model."""
        source, taggers = dataset.source, ("crf", "sequence-perceptron")
        if source.has_sentences and self.model not in (None, *taggers):
            raise ValueError(
                f"{dataset.name} has sentences, so --model must be crf or sequence-perceptron. "
                "--format table reads its lines as rows."
            )
        if self.model in taggers and not source.has_sentences:
            raise ValueError(
                f"--model {self.model} needs sentences, but {dataset.name} is read as "
                f"{source.format}. Give --format conll, conllu, crfsuite or tokens."
            )
        if self.model == "multilabel" and not source.label_separator:
            raise ValueError(
                "--model multilabel needs rows of several labels. Give --label-separator."
            )
        default = (
            "crf" if source.has_sentences else "multilabel" if source.label_separator else "maxent"
        )
        self.scale_for(estimator := self.estimator(encoder, default), dataset)
        return estimator

    def scale_for(self, estimator: Any, dataset: "Dataset") -> None:
        """Files come in any units, so here scaling is the default."""
        if self.scale is None and "scale" in inspect.signature(type(estimator)).parameters:
            kind = getattr(dataset.X, "dtype", None) if dataset.source.format == "numpy" else None
            if dataset.source.columns or (
                kind is not None and not hasattr(dataset.X, "nnz") and kind != "uint8"
            ):
                estimator.scale = "std"
            elif dataset.source.format == "idx" or kind == "uint8":
                estimator.scale = "range"
