"""`report`."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from linsep import alerts, plot, progress
from linsep.encoding.from_dask import in_memory
from linsep.encoding.parts import take_rows
from linsep.estimators.data.labels import places_among, weights_for
from linsep.evaluation.held_out import Tested
from linsep.evaluation.scoring import evaluate
from linsep.evaluation.shifts import shifts
from linsep.model.explanation import BASELINE, REMAINDER, explain
from linsep.model.fits import LikelihoodFit
from linsep.model.linear import Classifier, HasModel, classifier_of, past_pipeline
from linsep.model.source import weights_of
from linsep.plot import style, thresholds
from linsep.plot.markup import as_address, write_page

_MOST_LINES, _MOST_COLUMNS, _REASONS = 15, 30, 4
_MOST_CLAIMS = 2_000_000


def report(
    model: HasModel,
    X: Any,
    y: Any,
    path: str | Path,
    *,
    sample_weight: Any = None,
    groups: Any = None,
) -> None:
    """Write one HTML page, which needs no network, about a model and its results on these rows.

    It has the scores beside the baseline, curves, confusions, the strongest features, the worst
    mistakes with their reasons, and the columns that have shifted since training. It shows values
    of the mistaken rows. `sample_weight` and `groups` are those of `evaluate`.

    Examples
    --------
    >>> import tempfile
    >>> from linsep import MaxEnt, read
    >>> X, y = read("sample:iris")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     report(MaxEnt().fit(X, y), X, y, f"{folder}/report.html")
    """
    weights = weights_of(y) if sample_weight is None else sample_weight
    X, y, weights, groups = in_memory(X, y, weights, groups)
    model, X = past_pipeline(model, X)
    result = evaluate(model := classifier_of(model), X, y, sample_weight=weights, groups=groups)
    write_report(
        path,
        model,
        [Tested(model, X, y, weights, np.arange(result.rows), result)],
        "the given rows",
    )


def write_report(
    path: str | Path,
    model: Classifier,
    parts: Sequence[Tested],
    rows_name: str,
    facts: Sequence[tuple[str, str]] = (),
    are_later: bool = True,
) -> None:
    """Each of `parts` has its own model, as folds do. `facts` say more of what was read."""
    progress.report("Drawing", None)
    result = sum((each.result for each in parts[1:]), parts[0].result)
    with alerts.collecting() as notes:
        scored = [_Scored(each) for each in parts]
        moved = shifts(parts[-1].model, parts[-1].X, scored[-1].weights) if are_later else []
        mistakes = _mistakes(scored)
    table = explain(model, None, _MOST_LINES if len(model.classes) <= 3 else _REASONS + 1)
    strongest = {
        label: own.to_dicts() for (label,), own in table.group_by("class", maintain_order=True)
    }
    side = float(np.clip(3.5 + 0.3 * len(model.classes), 4.5, 13))
    write_page(
        Path(__file__).with_suffix(".html"),
        path,
        model=model,
        fit=model.fit if isinstance(model.fit, LikelihoodFit) else None,
        rows_name=rows_name,
        facts=[
            *facts,
            *_columns(model),
            *(("Note", each) for each in dict.fromkeys(map(str, notes))),
        ],
        result=result,
        baseline_loss=_baseline_loss(model, result),
        curves=_curves(model, scored),
        confusion=_picture(lambda ax: plot.confusion(result, ax=ax), (side + 1.3, side)),
        confusions=result.confusions().head(_MOST_LINES).rows(),
        classes=result.per_class().to_dicts(),
        strongest=strongest,
        mistakes=mistakes,
        dates=model.features.encoding.schema.named("date"),
        as_date=lambda days: np.datetime64(round(days), "D"),
        n_judged=len(moved),
        shifted=[each for each in moved if each.size > 1][:_MOST_COLUMNS],
        n_shifted=sum(each.size > 1 for each in moved),
    )


class _Scored:
    def __init__(self, tested: Tested) -> None:
        self.tested, self.model = tested, classifier_of(tested.model)
        scores = self.model.scores(self.model.encode(tested.X))
        self.true, self.chosen = (
            places_among(self.model.classes, tested.y),
            self.model.choose(scores),
        )
        self.weights = weights_for(len(scores), tested.weights)
        self.scores = scores if scores.ndim == 2 else np.c_[np.zeros(len(scores)), scores]
        self.shares = self.model.probabilities(scores) if self.model.has_probabilities else None

    def claims(self, is_of_best: bool, stride: int) -> tuple[Any, Any, Any]:
        """For the second of two classes; and otherwise for the best label, or for every one."""
        values, rows = (
            self.scores if self.shares is None else self.shares,
            np.flatnonzero(self.weights),
        )
        if values.shape[1] == 2 or is_of_best:
            labels = self.chosen[rows] if values.shape[1] > 2 else 1
            return values[rows, labels], self.true[rows] == labels, self.weights[rows]
        rows = rows[::stride]
        are_true = self.true[rows, None] == np.arange(values.shape[1])
        return values[rows].ravel(), are_true.ravel(), self.weights[rows].repeat(values.shape[1])


def _curves(model: Classifier, parts: list[_Scored]) -> dict[str, str]:
    def claims(is_of_best: bool) -> thresholds.Claims:
        stride = sum(each.scores.size for each in parts) // _MOST_CLAIMS + 1
        own = zip(*(each.claims(is_of_best, stride) for each in parts), strict=True)
        return thresholds.Claims(*map(np.concatenate, own))

    is_pair, pictures, size = len(model.classes) == 2, {}, (3.8, 3.8)
    of = style.short(model.classes[1]) if is_pair else "all classes"
    if (own := claims(False)).are_true.any() and not own.are_true.all():
        sums = own.accepted()
        pictures["ROC curve"] = _picture(
            lambda ax: thresholds.draw_roc(ax, *sums, f"ROC: {of}"), size
        )
        pictures["Precision and recall"] = _picture(
            lambda ax: thresholds.draw_precision_recall(ax, *sums, f"Precision and recall: {of}"),
            size,
        )
    if model.has_probabilities:
        title = f"Calibration: {of if is_pair else 'the best label'}"
        pictures["Calibration"] = _picture(
            lambda ax: thresholds.draw_calibration(ax, claims(True), title), size
        )
    return pictures


def _picture(draw: Callable[[Any], object], size: tuple[float, float]) -> str:
    draw((figure := Figure(size, layout="constrained")).subplots())
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the page's tables show those names in full
        return as_address(figure)


def _mistakes(parts: list[_Scored]) -> list[dict[str, Any]]:
    """Those whose true label trails furthest, each with what spoke most for the prediction."""
    found = []
    for part in parts:
        rows = np.flatnonzero((part.true != part.chosen) & (part.true >= 0) & (part.weights > 0))
        leads = abs(part.scores[rows, part.chosen[rows]] - part.scores[rows, part.true[rows]])
        found += [(leads[at], part, rows[at]) for at in np.argsort(-leads)[:_MOST_LINES]]
    worst, mistakes = sorted(found, key=lambda each: -each[0])[:_MOST_LINES], []
    for part in parts:
        if not (own := sorted(row for _, other, row in worst if other is part)):
            continue
        table, classes = (
            explain(part.model, take_rows(part.tested.X, np.array(own)), 50),
            part.model.classes,
        )
        for at, row in enumerate(own):
            sign = -1 if len(classes) == 2 and not part.chosen[row] else 1
            reasons = table.filter(row=at).select("feature", "value", "contribution").rows()
            mistakes.append(
                {
                    "lead": next(
                        lead for lead, other, each in worst if other is part and each == row
                    ),
                    "row": int(part.tested.rows[row]),
                    "true": classes[part.true[row]],
                    "predicted": classes[part.chosen[row]],
                    "share": None if part.shares is None else part.shares[row, part.chosen[row]],
                    "reasons": [
                        (name, value, sign * push)
                        for name, value, push in reasons
                        if sign * push > 0 and name not in (BASELINE, REMAINDER)
                    ][:_REASONS],
                }
            )
    return sorted(mistakes, key=lambda each: -each["lead"])


def _baseline_loss(model: Classifier, result: Any) -> float | None:
    """Of always giving the classes' shares in training."""
    if result.log_loss is None:
        return None
    counts, known = (
        np.maximum(model.class_sizes, model.class_sizes.sum() / model.class_counts.sum() / 2),
        [(true, mass) for (true, _), mass in result.masses.items() if true >= 0],
    )
    return float(
        sum(-mass * np.log(counts[true] / counts.sum()) for true, mass in known)
        / sum(mass for _, mass in known)
    )


def _columns(model: Classifier) -> list[tuple[str, str]]:
    titles = {
        "identifier": "Left out as identifiers",
        "ignored": "Left out",
        "text": "Texts",
        "category": "Categories",
    }
    roles, lines = model.features.roles, []
    for role in dict.fromkeys(roles.values()):
        names = [str(name) for name in roles if roles[name] == role]
        rest = f" and {len(names) - _MOST_COLUMNS:,} more" * (len(names) > _MOST_COLUMNS)
        lines.append(
            (titles.get(role, f"{role.title()}s"), ", ".join(names[:_MOST_COLUMNS]) + rest)
        )
    return lines
