"""The readable form of results."""

import tempfile
from typing import TYPE_CHECKING, Any

from linsep.cli.display import aligned, counted, say

if TYPE_CHECKING:
    from linsep.evaluation.measures import Evaluation
    from linsep.files.datasets import Dataset

MOST_WEIGHTS_SHOWN = 50
_MOST_NAMES_SHOWN = 12


def say_notes(dataset: "Dataset", skipped: dict[str, int] | None = None) -> None:
    from linsep.files.datasets import describe_skipped

    for note in dataset.notes:
        say(note)
    if skipped := skipped or dataset.skipped:
        say(describe_skipped(dataset.name, skipped))


def say_unseen(count: int) -> None:
    if count:
        say(
            f"Ignored {counted(count, 'feature')} never seen in training, counting each occurrence."
        )


def accuracy(result: "Evaluation") -> str:
    errors = f"{counted(result.errors, 'error')} in {counted(result.rows, 'row')}"
    return f"{result.accuracy:.2%} right, {errors} (majority baseline {result.baseline:.2%})"


def test_summary(title: str, result: "Evaluation") -> list[tuple[str, str]]:
    measures = {"log loss": result.log_loss, "ROC AUC": result.roc_auc}
    notes = [
        ", ".join(f"{name} {value:.4f}" for name, value in measures.items() if value is not None)
    ]
    if result.unknown_labels:
        notes.append(f"{counted(result.unknown_labels, 'row')} wrong, as training lacks the label")
    if result.duplicates is not None:
        notes.append(f"{result.duplicates:,} of these rows also occur in training")
    return [(title, accuracy(result)), *(("", note) for note in notes if note)]


def test_facts(result: "Evaluation") -> dict[str, Any]:
    facts = {
        f"test_{name}": getattr(result, name) for name in ("rows", "accuracy", "errors", "baseline")
    }
    others = ("log_loss", "roc_auc", "unknown_labels", "unseen_features", "duplicates")
    return facts | {name: value for name in others if (value := getattr(result, name)) is not None}


def model_facts(model: Any) -> dict[str, Any]:
    facts = {
        "features": model.coef_.shape[1],
        "weights": getattr(model, "n_weights_", model.coef_.size),
        "classes": model.classes_,
        "converged": model.converged_,
    }
    attributes = {
        "updates": "n_updates_",
        "iterations": "n_iter_",
        "objective": "objective_",
        "alpha": "alpha_",
    }
    facts |= {key: getattr(model, name) for key, name in attributes.items() if hasattr(model, name)}
    if model.coef_.size <= MOST_WEIGHTS_SHOWN:
        facts |= {"coef": model.coef_, "intercept": model.intercept_}
    return facts


def has_roles(model: Any) -> bool:
    return hasattr(model, "feature_names_in_")


def role_summary(model: Any) -> list[tuple[str, str]]:
    roles = model.encoder_.roles_ if has_roles(model) else {}
    lines = []
    for role in dict.fromkeys(roles.values()):
        names = [name for name in roles if roles[name] == role]
        rest = (
            f" and {len(names) - _MOST_NAMES_SHOWN:,} more"
            if len(names) > _MOST_NAMES_SHOWN
            else ""
        )
        what = f"{role} (left out)" if role == "identifier" else role
        lines.append(f"{what}: {', '.join(names[:_MOST_NAMES_SHOWN])}{rest}")
    return [("" if at else "Columns", line) for at, line in enumerate(lines)]


def data_summary(dataset: "Dataset", n_features: int, classes: Any) -> list[tuple[str, str]]:
    source = dataset.source
    size = f"{counted(len(dataset.y), 'row')}, {counted(n_features, 'feature')}"
    shown = ", ".join(map(str, classes[:_MOST_NAMES_SHOWN]))
    shown += ", ..." if len(classes) > _MOST_NAMES_SHOWN else ""
    column = ""
    if source.label is not None:
        by_place = not source.has_header and source.label in ("first", "last")
        column = f"the {source.label} column; " if by_place else f"column {source.label!r}; "
    label = f"{column}{len(classes):,} classes: {shown}"
    if dataset.is_in_parts:
        place = (
            f"in temporary files in {tempfile.gettempdir()}"
            if dataset.X.is_local
            else "on the cluster"
        )
        size += f"; {counted(len(dataset.X.sizes), 'part')} {place}"
    return [("Data", f"{dataset.name}: {size}"), ("Label", label)]


def fit_summary(model: Any, seconds: float) -> list[tuple[str, str]]:
    rows = [
        ("Model", f"{model_summary(model)}; {counted(model_facts(model)['weights'], 'weight')}")
    ]
    if getattr(model, "l1_ratio", 0):
        rows.append(("", f"{(model.coef_ != 0).sum():,} of them are not 0"))
    has_units = not has_roles(model) or {"number", "date"} & set(model.encoder_.roles_.values())
    if getattr(model, "scale", None) and has_units:
        effect = f"columns count as if divided by their {model.scale}"
        rows.append(("Scale", f"{effect} (--scale none undoes this)"))
    return [*rows, ("Fit", f"{_outcome(model)}, in {seconds:.2f} s")]


def model_summary(model: Any) -> str:
    names = "alpha", "solver", "pairs", "pick", "shuffle", "tie", "epochs"
    settings = {name: getattr(model, name) for name in names if hasattr(model, name)}
    if settings.get("alpha") == "cv":
        settings["alpha"] = (
            f"{model.alpha_:.3g} by cross-validation" if hasattr(model, "alpha_") else "cv"
        )
    if getattr(model, "l1_ratio", 0):
        settings["l1_ratio"] = model.l1_ratio
    if getattr(model, "threshold", 0.5) != 0.5:
        settings["threshold"] = model.threshold
    if settings.get("solver") == "auto":
        settings["solver"] = "newton"
    shown = (
        f"{name} {value:g}" if isinstance(value, float) else f"{name} {value}"
        for name, value in settings.items()
    )
    return f"{type(model).__name__} ({', '.join(shown)})"


def _outcome(model: Any) -> str:
    if hasattr(model, "n_iter_"):
        state = (
            "converged after"
            if model.converged_
            else "ran"
            if model.tol == 0
            else "NOT converged after"
        )
        return f"{state} {counted(model.n_iter_, 'iteration')}, objective {model.objective_:.9g}"
    updates = counted(model.n_updates_, "update")
    if model.converged_:
        return f"converged after {updates}"
    return f"NOT converged after {updates}" if type(model).__name__ == "Perceptron" else updates


def weight_table(model: Any) -> list[str]:
    heads = [f"for {model.classes_[1]}"] if len(model.coef_) == 1 else list(model.classes_)
    named = [
        ("intercept", model.intercept_),
        *zip(model.feature_names_, model.coef_.T, strict=True),
    ]
    rows = [(name, *(f"{weight:.8g}" for weight in weights)) for name, weights in named]
    return aligned([("Weights", *heads), *rows])
