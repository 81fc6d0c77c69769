"""`model.explain`: which features matter to the model, and to one row's score."""

from typing import Any

import numpy as np
import polars as pl

from linsep import progress
from linsep.arrays import Floats, Integers
from linsep.checks import check_count
from linsep.matrix.layouts.sparse import Sparse
from linsep.model.linear import Classifier, Model

BASELINE, REMAINDER = "(baseline)", "(remainder)"


def explain(model: Model, X: Any, top: int) -> pl.DataFrame:
    check_count("top", top, least=1)
    table = _of_model(model, top) if X is None else _of_rows(model, X, top)
    if isinstance(model, Classifier):
        labels = pl.Series(model.classes.tolist())
        named = (name for name in ("prediction", "class") if name in table.columns)
        return table.with_columns(labels.gather(table[name]).alias(name) for name in named)
    table = table.drop("prediction", "class", strict=False)  # candidates have no classes
    return table.sort(abs(pl.col("strength")), descending=True).head(top) if X is None else table


def _largest(values: Floats, count: int) -> Integers:
    """The places of the largest values above 0, the largest first."""
    places = np.flatnonzero(values > 0)
    return places[np.argsort(-values[places], kind="stable")[:count]]


def _of_model(model: Model, top: int) -> pl.DataFrame:
    # With two classes, the one row's negative weights are those for the first.
    coef = model.coef
    rows = np.vstack([-coef, coef]) if len(coef) == 1 else coef
    chosen = [_largest(row * model.feature_std, top) for row in rows]
    labels, features = np.repeat(range(len(rows)), list(map(len, chosen))), np.concatenate(chosen)
    weights = coef[labels % len(coef), features]
    return pl.DataFrame(
        {
            "class": labels,
            "feature": pl.Series(model.features.names[features].tolist(), dtype=pl.String),
            "weight": weights,
            "std": model.feature_std[features],
            "strength": weights * model.feature_std[features],
        }
    )


def _of_rows(model: Model, X: Any, top: int) -> pl.DataFrame:
    encoded = model.encode(X)
    layout, scores = encoded.expanded(), model.scores(encoded)
    coef, mean, names = model.coef, model.feature_mean, model.features.names
    predicted: Integers = np.zeros(len(scores), int)
    baselines, last_class = coef @ mean + model.intercept, 0
    if isinstance(model, Classifier):
        predicted, last_class = model.choose(scores), len(model.classes) - 1
    commonest: dict[int, Integers] = {}  # for each class, the features whose absence matters most
    records = []
    for row, label in enumerate(predicted.tolist()):
        if row % 1024 == 1023:
            progress.report("Explaining", row / len(predicted), f"{row:,} rows")
        own, score = (label, scores[row, label]) if scores.ndim == 2 else (0, scores[row])
        weights = coef[own]
        if isinstance(layout, Sparse):
            span = slice(layout.starts[row], layout.starts[row + 1])
            present = layout.columns[span].astype(np.int64)
            if own not in commonest:
                commonest[own] = _largest(abs(weights * mean), len(mean))
            features = np.union1d(present, commonest[own][: top + len(present)])
            values = np.zeros(len(features))
            values[np.searchsorted(features, present)] = layout.values[span]
        else:
            features, values = np.arange(len(mean)), layout.values[row].astype(np.float64)
        parts = weights[features] * (values - mean[features])
        shown = _largest(abs(parts), top)
        about = row, label, label if scores.ndim == 2 else last_class
        records += [(*about, names[features[at]], values[at], parts[at]) for at in shown]
        rest = score - baselines[own] - parts[shown].sum() if np.isfinite(score) else 0.0
        records += [(*about, BASELINE, None, baselines[own]), (*about, REMAINDER, None, rest)]

    schema = {
        "row": int,
        "prediction": int,
        "class": int,
        "feature": str,
        "value": float,
        "contribution": float,
    }
    return pl.DataFrame(records, schema, orient="row")
