"""Which standard errors a summary gives, and the statistics of the whole fit."""

import math
from typing import Any, NamedTuple

import numpy as np

from linsep.arrays import Floats, Integers
from linsep.checks import check_choice, check_number
from linsep.messages import Message


class Errors(NamedTuple):
    kind: str  # "classic", "robust" or "clustered"
    units: Integers | None  # the independent one that each row belongs to
    n_rows: int  # the observations as they were given
    n_counted: float  # and as many as they stand for
    are_counts: bool
    level: float

    @classmethod
    def of(
        cls,
        asked: str,
        level: float,
        observations: Integers,
        counts: Floats,
        is_reweighted: bool,
        clusters: Integers | None,
    ) -> "Errors":
        """The arrays are for a likelihood's rows: the observation that each belongs to, and that
        one's sample weight. `is_reweighted` says that other weights come on top of those.
        """
        check_choice("errors", asked, ("auto", "classic", "robust"))
        check_number("level", level, least=0, most=1, open=True)
        _, firsts, codes = np.unique(observations, return_index=True, return_inverse=True)
        # Whoever asks for robust errors has weights such as a survey's, even if they are whole.
        are_whole = asked != "robust" and not (counts % 1).any()
        are_counts = are_whole and not is_reweighted
        sizes = (
            len(firsts),
            float(counts[firsts].sum() if are_whole else len(firsts)),
            are_counts,
            level,
        )
        if clusters is not None:
            if asked == "classic":
                raise ValueError(Message("Clustered errors are robust, so not `errors='classic'`."))
            names, own = np.unique(clusters, return_inverse=True)
            if len(names) < 2 or (own != own[firsts][codes]).any():
                raise ValueError(
                    "Clustered errors need several clusters, and none may split a choice."
                )
            return cls("clustered", own, *sizes)
        if asked == "classic" or (asked == "auto" and are_counts):
            return cls("classic", None, *sizes)
        return cls("robust", codes, *sizes)

    def correction(self, n_parameters: int) -> float:
        """Of the variances, for few clusters, as statsmodels and Stata have it."""
        if self.units is None or self.kind != "clustered":
            return 1.0
        n_clusters = int(self.units.max()) + 1
        return (
            n_clusters / (n_clusters - 1) * (self.n_rows - 1) / max(self.n_rows - n_parameters, 1)
        )


def fit_statistics(
    loss: float, null_loss: float, n_parameters: int, errors: Errors
) -> dict[str, Any]:
    """Under weights that are no counts, the likelihood's size means nothing, nor AIC and BIC."""
    costs = {"aic": 2.0, "bic": math.log(errors.n_counted)}
    return {
        "rows": errors.n_counted,
        "parameters": n_parameters,
        "log_likelihood": -loss,
        "null_log_likelihood": -null_loss,
        **{
            name: 2 * loss + cost * n_parameters if errors.are_counts else None
            for name, cost in costs.items()
        },
        "mcfadden_r2": 1 - loss / null_loss,
    }
