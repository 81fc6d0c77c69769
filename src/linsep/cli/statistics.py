"""`linsep explain --stats`."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from linsep.cli import reports
from linsep.cli.display import aligned
from linsep.cli.options.common import option
from linsep.cli.options.files import FileOptions

if TYPE_CHECKING:
    from linsep.model.linear import Classifier

_COLUMNS = {
    "coef": ("Coef", ".5g"),
    "std_error": ("Std error", ".5g"),
    "z": ("z", ".2f"),
    "p_value": ("p-value", ".3g"),
    "odds_ratio": ("Odds ratio", ".4g"),
}
_FACTS = {
    "log_likelihood": "Log likelihood",
    "aic": "AIC",
    "bic": "BIC",
    "mcfadden_r2": "McFadden's R²",
}


@dataclass(frozen=True)
class StatsOptions:
    reference: Annotated[
        str | None, option("With --stats", "The class to measure from.", metavar="LABEL")
    ] = None
    errors: Annotated[
        Literal["auto", "classic", "robust"] | None,
        option("With --stats", "Default: robust under weights that are no counts."),
    ] = None
    group: Annotated[
        str | None,
        option(
            "With --stats", "Cluster the errors by this. Default: as in training.", metavar="COLUMN"
        ),
    ] = None
    level: Annotated[
        float | None, option("With --stats", "Of the intervals. Default: 0.95.", metavar="P")
    ] = None


def statistics(
    model: "Classifier", data: str | None, options: StatsOptions, files: FileOptions
) -> tuple[Any, dict[str, Any], list[str]]:
    """The table, the statistics of the whole fit, and both as lines."""
    from linsep.estimators.choice import MaxEntChoice
    from linsep.estimators.loading import estimator_of
    from linsep.estimators.maxent import MaxEnt
    from linsep.io.datasets import read_dataset
    from linsep.io.tables.row_columns import row_columns
    from linsep.model.chooser import Chooser
    from linsep.model.linear import classifier_of

    if data is None or not model.has_probabilities:
        raise ValueError("--stats needs a MaxEnt model, and its training file as DATA.")
    dataset = read_dataset(data, files.request_like(model, keep=(*filter(None, [options.group]),)))
    reports.say_notes(dataset)
    source, level = replace(model.source or dataset.source, time=None), options.level or 0.95
    asked: dict[str, Any]
    columns, asked = (
        row_columns(dataset, source),
        {"errors": options.errors or "auto", "level": level},
    )
    if source.weight is not None and columns["sample_weight"] is None:
        raise ValueError(f"{dataset.name} lacks {source.weight!r}, the weights of training.")
    name = options.group or (None if options.errors or isinstance(model, Chooser) else source.group)
    clusters = row_columns(dataset, replace(source, group=name, weight=None)).get("groups")
    if isinstance(model, Chooser):
        estimator, asked["clusters"] = estimator_of(model, MaxEntChoice), clusters
    else:
        labels = {str(label): label for label in model.classes.tolist()}
        asked |= {
            "groups": clusters,
            "reference": labels.get(options.reference or "", options.reference),
        }
        estimator, columns = (
            estimator_of(classifier_of(model), MaxEnt),
            {"sample_weight": columns["sample_weight"]},
        )
    with dataset.naming_lines():
        table = estimator.summary(dataset.X, dataset.y, **columns, **asked)
        facts = estimator.statistics(dataset.X, dataset.y, **columns)
    kind = table["errors"][0] + (f" by {name!r}" if clusters is not None else "")
    about = [("Errors", kind), ("Rows", f"{facts['rows']:,.0f}")]
    about += [
        (title, f"{facts[key]:.7g}") for key, title in _FACTS.items() if facts[key] is not None
    ]
    return table, facts, [*_lines(table, model, level), "", *aligned(about, left=2)][1:]


def _lines(table: Any, model: "Classifier", level: float) -> list[str]:
    import numpy as np

    def cells(each: dict[str, Any]) -> list[str]:
        own = [
            "" if each[key] is None else f"{each[key]:{spec}}"
            for key, (_, spec) in _COLUMNS.items()
        ]
        with np.errstate(over="ignore"):
            ends: Any = [] if each["lower"] is None else np.exp([each["lower"], each["upper"]])
        name = f"{each['name']} ({each['note']})" if each.get("note") else each["name"]
        return [name, *own, " to ".join(f"{end:.4g}" for end in ends)]

    lines, heads = [], [*(head for head, _ in _COLUMNS.values()), f"Its {100 * level:g}% interval"]
    for part in table.partition_by("class") if "class" in table.columns else [table]:
        first = part.row(0, named=True)
        pair = first.get("class", model.classes[-1]), first.get("against", model.classes[0])
        title = "Feature" if model.estimator == "MaxEntChoice" else "{} against {}".format(*pair)
        lines += ["", *aligned([[title, *heads], *map(cells, part.iter_rows(named=True))])]
    return lines
