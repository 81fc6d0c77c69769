"""A tagger's `explain`: its strongest features and transitions, or those of each token's label."""

from typing import Any

import numpy as np
import polars as pl
import scipy.sparse

from linsep.encoding.sentences.encoding import sentences_of
from linsep.encoding.sentences.token_features import bounds_of
from linsep.model.tagger import Tagger

TRANSITION = "(after {})"


def of_tagger(model: Tagger, top: int) -> pl.DataFrame:
    shares = model.class_counts / model.class_counts.sum()
    kinds = (
        (scipy.sparse.csr_array(model.coef), model.feature_std, model.features.names),
        (
            scipy.sparse.csr_array(model.transitions.T),
            np.sqrt(shares * (1 - shares)),
            _transition_names(model),
        ),
    )
    records = []
    for at, label in enumerate(model.classes.tolist()):
        for matrix, std, names in kinds:
            own = slice(*matrix.indptr[at : at + 2])
            features, weights = matrix.indices[own], matrix.data[own]
            strengths = weights * std[features]
            order = np.argsort(-strengths, kind="stable")[:top]
            order = order[strengths[order] > 0]
            about = names[features[order]], weights[order], std[features[order]], strengths[order]
            records += [
                (label, *each) for each in zip(*(part.tolist() for part in about), strict=True)
            ]
    return pl.DataFrame(records, ["class", "feature", "weight", "std", "strength"], orient="row")


def of_tokens(model: Tagger, X: Any, top: int, remainder: str) -> pl.DataFrame:
    bounds, tokens = bounds_of(X := sentences_of(X)), model.encode(X).layout.as_array()
    path = np.concatenate([np.empty(0, int), *(each.best_path() for each in model.lattices(X))])
    tokens.sum_duplicates()
    owners = np.repeat(np.arange(len(path)), np.diff(tokens.indptr))
    weights = model.coef[path[owners], tokens.indices] if len(owners) else np.empty(0)
    later = np.setdiff1d(np.arange(len(path)), bounds)
    names = np.append(
        model.features.names[tokens.indices], _transition_names(model)[path[later - 1]]
    )
    parts = pl.DataFrame(
        {
            "at": np.append(owners, later),
            "feature": pl.Series(names.tolist(), dtype=pl.String),
            "value": np.append(tokens.data, np.ones(len(later))),
            "contribution": np.append(
                weights * tokens.data, model.transitions[path[later - 1], path[later]]
            ),
        }
    )
    size = pl.col("contribution").abs()
    is_shown = (size.rank("ordinal", descending=True).over("at") <= top) & (size > 0)
    hidden = parts.filter(~is_shown)
    rests = np.bincount(hidden["at"].to_numpy(), hidden["contribution"].to_numpy(), len(path))
    last = pl.DataFrame(
        {"at": np.arange(len(path)), "feature": [remainder] * len(path), "contribution": rests}
    )
    shown = parts.filter(is_shown).sort(size, descending=True, maintain_order=True)
    table = pl.concat([shown, last], how="diagonal_relaxed").sort("at", maintain_order=True)
    rows = bounds.searchsorted(at := table["at"].to_numpy(), "right") - 1
    labels = pl.Series(model.classes.tolist()).gather(path[at])
    about = pl.DataFrame({"row": rows, "token": at - bounds[rows], "prediction": labels})
    return about.hstack(table.drop("at"))


def _transition_names(model: Tagger) -> Any:
    return np.array(list(map(TRANSITION.format, model.classes.tolist())), object)
