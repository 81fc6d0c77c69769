"""`model.explain`: which features matter to the model, and to one row's score."""

from typing import Any

import numpy as np
import polars as pl

from linsep import progress
from linsep.arrays import Floats, Integers
from linsep.checks import check_count
from linsep.encoding.from_dask import in_memory
from linsep.matrix.layouts.sparse import Sparse
from linsep.model.chooser import Chooser
from linsep.model.contributions import Gatherer
from linsep.model.effects import effects_of
from linsep.model.linear import Classifier, Model
from linsep.model.multilabel import MultiLabel
from linsep.model.tag_explanation import of_tagger, of_tokens
from linsep.model.tagger import Tagger

BASELINE, REMAINDER = "(baseline)", "(remainder)"
_BARS, _SPARKLINE_LENGTH = "▁▂▃▄▅▆▇█", 12


def explain(model: Model, X: Any, top: int) -> pl.DataFrame:
    check_count("top", top, least=1)
    if isinstance(model, Tagger):
        return of_tagger(model, top) if X is None else of_tokens(model, X, top, REMAINDER)
    table = _of_model(model, top) if X is None else _of_rows(model, X, top)
    if isinstance(model, Classifier) and not isinstance(model, Chooser):
        labels = pl.Series(model.classes.tolist())
        table = table.drop("prediction", strict=False) if isinstance(model, MultiLabel) else table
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
    names, weights, std, strengths, shapes = effects_of(model)
    is_pair = len(strengths) == 1 and not isinstance(model, MultiLabel)
    rows = np.vstack([-strengths, strengths]) if is_pair else strengths
    chosen = [_largest(row, top) for row in rows]
    labels, features = np.repeat(range(len(rows)), list(map(len, chosen))), np.concatenate(chosen)
    scores = labels % len(weights)
    columns = {
        "class": labels,
        "feature": pl.Series(names[features].tolist(), dtype=pl.String),
        "weight": weights[scores, features],
        "std": std[features],
        "strength": strengths[scores, features],
    }
    if shapes:
        pairs = zip(names[features], scores, strict=True)
        lines = [
            _sparkline(shapes[name].heights[at]) if name in shapes else None for name, at in pairs
        ]
        columns["curve"] = pl.Series(lines, dtype=pl.String)
    return pl.DataFrame(columns)


def _sparkline(heights: Floats) -> str:
    """From the first knot to the last, so it is stretched where the rows are many."""
    pieces = np.array_split(heights, min(len(heights), _SPARKLINE_LENGTH))
    means = np.array([piece.mean() for piece in pieces])
    levels = (means - means.min()) / (np.ptp(means) or 1) * (len(_BARS) - 1)
    return "".join(_BARS[level] for level in levels.round().astype(int))


def _of_rows(model: Model, X: Any, top: int) -> pl.DataFrame:
    encoded = model.encode(X := in_memory(X)[0])
    layout, scores = encoded.expanded(), model.scores(encoded)
    coef, mean, gather = model.coef, model.feature_mean, Gatherer(model, X)
    predicted: Integers = np.zeros(len(scores), int)
    baselines, last_class = coef @ mean + model.intercept, 0
    rows = np.arange(len(scores))
    if isinstance(model, MultiLabel):  # each label that a row gets, or else its likeliest
        rows, predicted = np.nonzero(model.choose(scores) | (scores == scores.max(axis=1)[:, None]))
    elif isinstance(model, Classifier):
        predicted, last_class = model.choose(scores), len(model.classes) - 1
    commonest: dict[int, Integers] = {}  # for each class, the features whose absence matters most
    records = []
    for row, label in zip(rows.tolist(), predicted.tolist(), strict=True):
        if row % 1024 == 1023:
            progress.report("Explaining", row / len(scores), f"{row:,} rows")
        own, score = (label, scores[row, label]) if scores.ndim == 2 else (0, scores[row])
        weights = coef[own]
        values: Floats
        if isinstance(layout, Sparse):
            span = slice(layout.starts[row], layout.starts[row + 1])
            present = layout.columns[span].astype(np.int64)
            if own not in commonest:
                commonest[own] = _largest(abs(weights * mean), len(mean))
            absent = np.append(commonest[own][: top + len(present)], gather.of_curves)
            features = np.union1d(present, absent)
            values = np.zeros(len(features))
            values[np.searchsorted(features, present)] = layout.values[span]
        else:
            features, values = np.arange(len(mean)), layout.values[row].astype(np.float64)
        parts = weights[features] * (values - mean[features])
        names, values, parts = gather(row, features, values, parts)
        shown = _largest(abs(parts), top)
        about = row, label, label if scores.ndim == 2 else last_class
        records += [(*about, names[at], values[at], parts[at]) for at in shown]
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
    return pl.DataFrame(records, schema, orient="row").fill_nan(None)
