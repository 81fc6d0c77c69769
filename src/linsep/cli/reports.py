"""The readable form of results."""

import tempfile
from typing import TYPE_CHECKING, Any

from linsep.cli.display import aligned, counted, say
from linsep.cli.running import in_option_words

if TYPE_CHECKING:
    from linsep.evaluation.measures import Evaluation
    from linsep.io.datasets import Dataset
    from linsep.model.fits import Fit
    from linsep.model.linear import Classifier

_MOST_WEIGHTS_SHOWN = 50
_MOST_NAMES_SHOWN = 12


def say_notes(dataset: "Dataset") -> None:
    for note in dataset.notes():
        say(in_option_words(note))


def say_unseen(count: int) -> None:
    if count:
        say(f"Ignored {counted(count, 'feature')} that the model lacks, counting each occurrence.")


def accuracy(result: "Evaluation") -> str:
    if hasattr(result, "micro_f1"):
        several: Any = result
        f1 = f"micro-F1 {several.micro_f1:.4f}, macro-F1 {several.macro_f1:.4f}"
        return f"{f1}; all labels right in {result.accuracy:.2%} of {counted(result.rows, 'row')}"
    errors = f"{counted(result.errors, 'error')} in {counted(result.rows, result.unit)}"
    kind = "chance" if result.unit == "choice" else "majority"
    return f"{result.accuracy:.2%} right, {errors} ({kind} baseline {result.baseline:.2%})"


def test_summary(title: str, result: Any) -> list[tuple[str, str]]:
    intervals, names = result.intervals, {"log_loss": "log loss", "roc_auc": "ROC AUC"}
    measures = [
        f"{name} {value:.4f}"
        + (" ({:.4f} to {:.4f})".format(*intervals[key]) if key in intervals else "")
        for key, name in names.items()
        if (value := getattr(result, key)) is not None
    ]
    if not hasattr(result, "spans") and getattr(result, "f1", None) is not None:
        measures.append(f"{'F1' if len(result.classes) == 2 else 'macro F1'} {result.f1:.4f}")
    notes = ["95% interval {:.2%} to {:.2%}".format(*intervals["accuracy"]), ", ".join(measures)]
    if (n_counted := result.spread.counted_rows) > result.rows + 0.5:
        notes[0] += f", if the weights are counts of {n_counted:,.0f} separate rows"
    if hasattr(result, "spans") and result.f1 is not None:
        notes.append(
            f"spans: F1 {result.f1:.2%}, precision {result.precision:.2%}, "
            f"recall {result.recall:.2%}"
        )
    if result.unknown_labels:
        notes.append(
            f"{counted(result.unknown_labels, result.unit)} wrong, as training lacks the label"
        )
    if result.duplicates is not None:
        what = "tokens are in sentences that" if result.unit == "token" else "rows"
        notes.append(f"{result.duplicates:,} of these {what} also occur in training")
    for name, count in result.shared.items():
        notes.append(f"{count:,} have a {name!r} that training has, so new ones may score lower")
    return [(title, accuracy(result)), *(("", note) for note in notes if note)]


def test_facts(result: "Evaluation") -> dict[str, Any]:
    facts = {
        f"test_{name}": getattr(result, name) for name in ("rows", "accuracy", "errors", "baseline")
    }
    facts |= {
        name: getattr(result, name)
        for name in ("micro_f1", "macro_f1", "f1", "precision", "recall")
        if getattr(result, name, None) is not None
    }
    others = ("log_loss", "roc_auc", "intervals", "unknown_labels", "unseen_features", "duplicates")
    facts |= {"shared": dict(result.shared)} if result.shared else {}
    return facts | {name: value for name in others if (value := getattr(result, name)) is not None}


def shows_weights(model: "Classifier") -> bool:
    return model.coef.size <= _MOST_WEIGHTS_SHOWN and not hasattr(model, "transitions")


def model_facts(model: "Classifier") -> dict[str, Any]:
    from linsep.model.fits import LikelihoodFit

    facts: dict[str, Any] = {"features": model.coef.shape[1], "weights": model.coef.size}
    facts |= {"classes": model.classes, "converged": model.fit.converged}
    if isinstance(fit := model.fit, LikelihoodFit):
        facts |= {"weights": fit.n_weights, "iterations": fit.n_iter, "objective": fit.objective}
        facts |= {"gap": fit.gap, "alpha": fit.alpha}
        facts |= {"threshold": model.thresholds} if hasattr(model, "thresholds") else {}
    else:
        facts |= {"weights": getattr(fit, "n_weights", model.coef.size), "updates": fit.n_updates}
    if shows_weights(model):
        facts |= {"coef": model.coef, "intercept": model.intercept}
    return facts


def named_roles(model: "Classifier") -> dict[Any, str]:
    """Empty unless the columns have names."""
    return {} if model.features.column_names is None else model.features.roles


def role_summary(model: "Classifier") -> list[tuple[str, str]]:
    roles = named_roles(model)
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
    return _titled("Columns", lines)


def text_recipes(model: "Classifier") -> dict[str, Any]:
    return {str(column.column.name): column.recipe for column, _ in model.features.encoding.texts()}


def text_summary(model: "Classifier") -> list[tuple[str, str]]:
    recipes = text_recipes(model).items()
    names = [f"{name}: " * (len(recipes) > 1) for name, _ in recipes]
    lines = [name + recipe.description for name, (_, recipe) in zip(names, recipes, strict=True)]
    return _titled("Text", lines[:_MOST_NAMES_SHOWN])


def row_summary(source: Any) -> list[tuple[str, str]]:
    uses = {
        "weight": "weighted by {!r}",
        "group": "grouped by {!r}",
        "time": "split by the time in {!r}",
    }
    parts = [
        text.format(name) for key, text in uses.items() if (name := getattr(source, key, None))
    ]
    return [("Rows", ", ".join(parts))] * bool(parts)


def _titled(title: str, lines: list[str]) -> list[tuple[str, str]]:
    return [("" if at else title, line) for at, line in enumerate(lines)]


def data_summary(
    dataset: "Dataset", n_features: int, classes: Any, n_tokens: int = 0
) -> list[tuple[str, str]]:
    source, size = dataset.source, counted(len(dataset.y), "row")
    if source.has_sentences:
        size = f"{counted(len(dataset.y), 'sentence')}, {counted(n_tokens, 'token')}"
    size += f", {counted(n_features, 'feature')}"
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


def fit_summary(model: "Classifier", seconds: float) -> list[tuple[str, str]]:
    parameters, roles = model.parameters, set(named_roles(model).values())
    summary = model_summary(model.estimator, parameters, model.fit)
    rows = [("Model", f"{summary}; {counted(model_facts(model)['weights'], 'weight')}")]
    if (threshold := getattr(model, "tuned_threshold", None)) is not None:
        rows.append(("", f"the threshold is {threshold:.3f}, for the best held-out micro-F1"))
    if parameters.get("l1_ratio"):
        n_used = (model.coef != 0).sum() + (
            getattr(model, "transitions", model.intercept[:0]) != 0
        ).sum()
        rows.append(("", f"{n_used:,} of them are not 0"))
    if parameters.get("scale") and (not roles or {"number", "date"} & roles):
        effect = f"columns count as if divided by their {parameters['scale']}"
        rows.append(("Scale", f"{effect} (--scale none undoes this)"))
    return [*rows, ("Fit", f"{_outcome(model)}, in {seconds:.2f} s"), *_proof(model)]


def model_summary(estimator: str, parameters: dict[str, Any], fit: "Fit | None" = None) -> str:
    from linsep.model.fits import LikelihoodFit

    names = "alpha", "solver", "pairs", "pick", "shuffle", "tie", "epochs"
    settings = {name: parameters[name] for name in names if name in parameters}
    if settings.get("alpha") == "cv" and isinstance(fit, LikelihoodFit):
        settings["alpha"] = f"{fit.alpha:.3g} by cross-validation"
    for name, default in (("l1_ratio", 0), ("threshold", 0.5)):
        if parameters.get(name, default) != default:
            settings[name] = parameters[name]
    if settings.get("solver") == "auto":
        settings["solver"] = "newton"
    shown = (
        f"{name} {value:g}" if isinstance(value, float) else f"{name} {value}"
        for name, value in settings.items()
    )
    return f"{estimator} ({', '.join(shown)})"


def _outcome(model: "Classifier") -> str:
    from linsep.model.fits import LikelihoodFit

    if isinstance(fit := model.fit, LikelihoodFit):
        short = "NOT converged after" if model.parameters["tol"] else "ran"
        state = "converged after" if fit.converged else short
        return f"{state} {counted(fit.n_iter, 'iteration')}, objective {fit.objective:.9g}"
    updates = counted(fit.n_updates, "update")
    if fit.converged:
        return f"converged after {updates}"
    return f"NOT converged after {updates}" if model.estimator == "Perceptron" else updates


def _proof(model: "Classifier") -> list[tuple[str, str]]:
    if (gap := model_facts(model).get("gap")) is None:
        return []
    if gap >= 1:
        return [("Gap", "no proof of the distance from a minimum")]
    return [("Gap", f"proven within {gap:.1e} of the minimum, relatively")]


def weight_table(model: "Classifier") -> list[str]:
    heads = (
        [f"for {model.classes[1]}"] if len(model.coef) < len(model.classes) else list(model.classes)
    )
    named = [
        ("intercept", model.intercept),
        *zip(model.features.names, model.coef.T, strict=True),
    ]
    rows = [(name, *(f"{weight:.8g}" for weight in weights)) for name, weights in named]
    if model.estimator == "MaxEntChoice":  # which has neither classes nor an intercept
        return aligned([("Feature", "Weight"), *rows[1:]])
    return aligned([("Weights", *heads), *rows])
