"""The readable form of results."""

from typing import TYPE_CHECKING, Any

from linsep.cli.display import aligned, counted, say

if TYPE_CHECKING:
    from linsep.files.reading import Dataset

_MOST_CLASSES_SHOWN = 12


def say_notes(dataset: "Dataset") -> None:
    for note in dataset.notes:
        say(note)
    if dataset.skipped:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in dataset.skipped.items())
        say(f"{dataset.name}: skipped {counted(sum(dataset.skipped.values()), 'row')} ({reasons}).")


def accuracy(errors: int, rows: int) -> str:
    return f"{1 - errors / rows:.2%} right, {counted(errors, 'error')} in {counted(rows, 'row')}"


def data_summary(dataset: "Dataset", n_features: int, classes: Any) -> list[tuple[str, str]]:
    source = dataset.source
    size = f"{counted(len(dataset.y), 'row')}, {counted(n_features, 'feature')}"
    shown = ", ".join(map(str, classes[:_MOST_CLASSES_SHOWN]))
    shown += ", ..." if len(classes) > _MOST_CLASSES_SHOWN else ""
    column = ""
    if source.label is not None:
        by_place = not source.has_header and source.label in ("first", "last")
        column = f"the {source.label} column; " if by_place else f"column {source.label!r}; "
    label = f"{column}{len(classes):,} classes: {shown}"
    return [("Data", f"{dataset.name}: {size}"), ("Label", label)]


def training_summary(
    model: Any, dataset: "Dataset", result: dict[str, Any], is_held_out: bool
) -> list[tuple[str, str]]:
    rows = data_summary(dataset, result["features"], model.classes_)
    rows.append(("Model", f"{model_summary(model)}; {counted(result['weights'], 'weight')}"))
    if getattr(model, "scale", None):
        effect = f"columns count as if divided by their {model.scale}"
        rows.append(("Scale", f"{effect} (--scale none undoes this)"))
    rows.append(("Fit", f"{_outcome(model)}, in {result['seconds']:.2f} s"))
    parts = [("Training", "train", result["rows"])]
    if "test_rows" in result:
        parts.append(("Held out" if is_held_out else "Test", "test", result["test_rows"]))
    for title, key, n_rows in parts:
        baseline = f"majority baseline {result[f'{key}_baseline']:.2%}"
        rows.append((title, f"{accuracy(result[f'{key}_errors'], n_rows)} ({baseline})"))
    if "last_test_errors" in result:
        last = accuracy(result["last_test_errors"], n_rows)
        rows.append(("", f"{last} with the last weights instead of the pocket"))
    return rows


def model_summary(model: Any) -> str:
    names = "alpha", "solver", "pairs", "pick", "shuffle", "tie", "epochs"
    settings = {name: getattr(model, name) for name in names if hasattr(model, name)}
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
