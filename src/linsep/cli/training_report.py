"""What `linsep train` prints, as JSON or as lines."""

from typing import TYPE_CHECKING, Any

from linsep.cli import reports
from linsep.cli.display import aligned

if TYPE_CHECKING:
    from linsep.evaluation.measures import Evaluation
    from linsep.io.datasets import Dataset
    from linsep.model.linear import Classifier


def training_facts(
    model: "Classifier", dataset: "Dataset", own: "Evaluation", tested: Any, last: Any
) -> dict[str, Any]:
    facts: dict[str, Any] = {
        "rows": own.rows,
        "skipped_rows": dataset.remarks.skipped.total(),
        "label": dataset.source.label,
    }
    facts |= reports.model_facts(model)
    facts |= {
        "train_accuracy": own.accuracy,
        "train_errors": own.errors,
        "train_baseline": own.baseline,
    }
    if roles := reports.named_roles(model):
        facts["roles"] = roles
    if recipes := reports.text_recipes(model):
        facts["text"] = {name: recipe.parameters for name, recipe in recipes.items()}
    if tested is not None:
        facts |= reports.test_facts(tested)
    if last is not None:
        facts |= {"last_test_accuracy": last.accuracy, "last_test_errors": last.errors}
    return facts


def training_lines(
    model: "Classifier",
    dataset: "Dataset",
    seconds: float,
    own: "Evaluation",
    test: tuple[str, Any, Any],
) -> list[str]:
    title, tested, last = test
    rows = reports.data_summary(dataset, model.coef.shape[1], model.classes, own.rows)
    rows += (
        reports.row_summary(model.source)
        + reports.role_summary(model)
        + reports.text_summary(model)
        + reports.fit_summary(model, seconds)
    )
    rows.append(("Training", reports.accuracy(own)))
    if tested is not None:
        rows += reports.test_summary(title, tested)
    if last is not None:
        rows.append(("Last weights", reports.accuracy(last)))
    is_small = reports.shows_weights(model)
    return [*aligned(rows, left=2), *(["", *reports.weight_table(model)] if is_small else [])]
