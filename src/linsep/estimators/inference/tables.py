"""The tables of `summary` and `constraints`."""

import warnings
from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl
from scipy.special import ndtr, ndtri

from linsep.arrays import Array, Booleans, Floats
from linsep.encoding.base import Encoded
from linsep.encoding.encoder import as_array
from linsep.estimators.inference.errors import Errors
from linsep.matrix.blocks.blas_threads import single_threaded_blas
from linsep.messages import Message, listed
from linsep.model.fits import LikelihoodFit
from linsep.model.linear import Classifier, Model, probabilities
from linsep.optimize.inference import NearlyCollinear, estimate
from linsep.optimize.problem import Problem

INTERCEPT = "intercept"


def summary_table(
    model: Model,
    problem: Problem,
    weights: Floats,
    errors: Errors,
    classes: Array | None = None,
    reference: int = 0,
) -> pl.DataFrame:
    """`classes` are those of the columns of `weights`, if there are several."""
    if not isinstance(fit := model.fit, LikelihoodFit) or fit.alpha != 0:
        raise ValueError(
            Message("Standard errors hold only for an unpenalised fit. Fit with `alpha=0`.")
        )
    if not fit.converged and model.parameters["tol"] > 0:
        raise ValueError("The fit did not reach a finite optimum, so it has no standard errors.")
    if problem.observed_only and classes is not None:
        raise ValueError(Message("Standard errors for more than two classes need `pairs='all'`."))
    names, features = [*model.features.names, INTERCEPT], model.features.encoding.features()
    siblings = defaultdict(list)
    for row, feature in enumerate(features):
        if len(feature) == 2:
            siblings[feature[0]].append(row)
    # A column's categories add up to a constant, so its first is the one to measure from.
    is_first = np.isin(np.arange(len(features)), [rows[0] for rows in siblings.values()])
    try:
        with single_threaded_blas():
            estimates = estimate(problem, weights, fit.objective, reference, is_first, errors.units)
    except NearlyCollinear as error:
        raise ValueError(
            f"Earlier columns so nearly repeat {listed([names[row] for row in error.args[0]])} "
            "that rounding hides the standard errors. Use differences, such as a duration, and "
            "centre a column before taking its powers."
        ) from None
    values, std_errors, explained_by = estimates
    std_errors *= (
        errors.correction(
            int(np.isfinite(std_errors[: None if problem.fit_intercept else -1]).sum())
        )
        ** 0.5
    )

    notes: list[str | None] = [None] * len(names)
    for row, others in explained_by.items():
        if is_first[row] and set(siblings[features[row][0]][1:]) <= {
            *others.tolist(),
            *explained_by,
        }:
            notes[row] = "reference category"
            continue
        values[row] = np.nan
        notes[row] = (
            f"collinear with {listed([names[each] for each in others])}"
            if len(others)
            else "constant"
        )
    if collinear := [
        f"{names[row]!r} is {notes[row]}" for row in explained_by if np.isnan(values[row, 0])
    ]:
        warnings.warn(
            f"{'; '.join(collinear[:5])}. The other estimates are those without it.", stacklevel=3
        )

    rows = [len(features)] * problem.fit_intercept + list(range(len(features)))
    values, std_errors, n_scores = (
        values[rows].T.ravel(),
        std_errors[rows].T.ravel(),
        len(values.T),
    )
    columns: dict[str, Any] = {
        "name": [names[row] for row in rows] * n_scores,
        "coef": values,
        "std_error": std_errors,
    }
    columns |= {"z": values / std_errors, "p_value": 2 * ndtr(-abs(values / std_errors))}
    reach = std_errors * ndtri((1 + errors.level) / 2)
    with np.errstate(over="ignore"):
        columns |= {"lower": values - reach, "upper": values + reach, "odds_ratio": np.exp(values)}
    if classes is not None:
        columns["class"] = np.delete(classes, reference).repeat(len(rows)).tolist()
        columns["against"] = [classes.tolist()[reference]] * len(values)
    if any(notes):
        columns["note"] = pl.Series([notes[row] for row in rows] * n_scores, dtype=pl.String)
    about = {"errors": pl.lit(errors.kind), "rows": pl.lit(errors.n_counted)}
    return pl.DataFrame(columns, nan_to_null=True).with_columns(**about)


def class_constraints(
    model: Classifier, encoded: Encoded, is_true: Booleans, weights: Floats
) -> pl.DataFrame:
    """`is_true` has a column for each class, and `weights` one in all."""
    features, true = as_array(encoded), is_true * weights
    observed, expected = (
        np.vstack([each.sum(axis=0), features.T @ each])
        for each in (true, probabilities(model.scores(encoded)) * weights)
    )
    has_weight = np.ones(observed.shape, bool)
    if model.parameters["pairs"] == "observed":
        has_weight[1:] = abs(features).T @ true > 0
    has_weight[0] = model.parameters["fit_intercept"]
    names = [INTERCEPT, *model.features.names]
    return constraint_table(names, model.classes, has_weight, observed, expected)


def constraint_table(
    names: list[str],
    classes: Array | None,
    has_weight: Booleans,
    observed: Floats,
    expected: Floats,
) -> pl.DataFrame:
    """The arrays have a row for each name and a column for each class."""
    features, labels = np.nonzero(has_weight)
    columns: dict[str, Any] = {"feature": pl.Series(names, dtype=pl.String).gather(features)}
    if classes is not None:
        columns["label"] = pl.Series(classes.tolist()).gather(labels)
    return pl.DataFrame(
        columns | {"observed": observed[has_weight], "expected": expected[has_weight]}
    )
