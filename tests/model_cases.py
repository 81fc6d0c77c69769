"""Every estimator and kind of input, for the tests of the model file.

Run as a script, it writes the fixtures of the present format version. Older ones must never change.
"""

import datetime
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import scipy.sparse

from linsep import (
    CRF,
    AveragedPerceptron,
    Encoder,
    MaxEnt,
    MultiLabelMaxEnt,
    Perceptron,
    Pocket,
    SequencePerceptron,
)
from linsep.encoding.indices import IndexedFromOne
from linsep.persist.model_file import FORMAT_VERSION

FIXTURES = Path(__file__).parent / "persist" / "models"
NUMBERS = (np.arange(36.0).reshape(12, 3) ** 2 % 7).round()
MIXED = {
    "id": [f"r{row}" for row in range(12)],
    "age": [30.5, None, 41.0, 52.0] * 3,
    "zip": ["01234", "99999", None] * 4,
    "seen": [datetime.date(2024, 1, 1 + row) for row in range(12)],
    "text": ["a fine day to go out", "垃圾 mail: win $5 now"] * 6,
}
INPUTS = {
    "numbers": (NUMBERS, None),
    "bits": (NUMBERS, Encoder(binarize=2, categorical="all")),
    "sparse": (scipy.sparse.csr_array(NUMBERS), Encoder(ignore=[1])),
    "indices": (IndexedFromOne(NUMBERS), None),
    "dicts": (
        [{"n": row % 5, ("a", 1): (row % 2, "x"), "c": row % 3 or None} for row in range(12)],
        Encoder(categorical=["c"]),
    ),
    "tokens": ([["a", "=b"], ["c"], []] * 4, None),
    "texts": (MIXED["text"], Encoder(ngrams=3)),
    "pandas": (pd.DataFrame(NUMBERS, columns=["a", "b", "c"]), None),
    "polars": (pl.DataFrame(MIXED), None),
    "notes": ([{"id": row, "note": f"it is note {row} now"} for row in range(24)], None),
    "events": ([[f"temp={row / 7:.2f}", f"day={row % 2}"] for row in range(12)], None),
    "spelled": (pl.DataFrame({"price": ["1,5", "?", "2.000"] * 4, "nothing": [""] * 12}), None),
    "dated": ([{"day": f"2024-01-{row + 1:02}"} if row else {} for row in range(12)], None),
    "curved": (NUMBERS, Encoder(knots=3, degree=2)),
    "births": (pl.DataFrame({"born": [f"25/12/{45 + 4 * row}" for row in range(12)]}), None),
}
ESTIMATORS = {
    "perceptron": (Perceptron(max_updates=20, tie="mistake", record=True), [False, True, True] * 4),
    "pocket": (Pocket(max_updates=20, random_state=0), np.array([-1, 1, 1, 7] * 3, np.int8)),
    "averaged": (AveragedPerceptron(scale="std", random_state=0), ["no", "yes", "垃圾"] * 4),
    "multilabel": (MultiLabelMaxEnt(threshold="cv"), [["a"], ["a", "b"], []] * 4),
    "maxent": (MaxEnt(class_weight={1.0: 2}, threshold=0.4), [0.0, 1.0, 1.0] * 4),
}
SENTENCES = [["The", "fish", "swim"], [], ["垃圾", "fish"]], [["D", "N", "V"], [], ["N", "V"]]
TAGGERS = {"crf": CRF(), "tagger": SequencePerceptron(pairs="all", random_state=0)}


def fitted(estimator, kind):
    (model, y), (X, encoder) = ESTIMATORS[estimator], INPUTS[kind]
    with warnings.catch_warnings(action="ignore"):
        return type(model)(**model.get_params(deep=False) | {"encoder": encoder}).fit(
            X, [*y, *y] if kind == "notes" else y
        )


def outputs(model, kind):
    if kind == "sentences":
        return {
            "labels": model.predict(SENTENCES[0]),
            "why": model.explain(SENTENCES[0]).select("feature", "contribution").to_dicts(),
        }
    X = INPUTS[kind][0]
    found = model.predict(X)
    labels = list(map(repr, found if isinstance(found, list) else found.tolist()))
    return {
        "scores": model.decision_function(X).tolist(),
        "labels": labels,
        "names": model.feature_names_.tolist(),
    }


if __name__ == "__main__":
    folder, expected = FIXTURES / f"v{FORMAT_VERSION}", {}
    folder.mkdir(exist_ok=True)
    cases = [("maxent", kind) for kind in INPUTS] + [(name, "polars") for name in ESTIMATORS]
    for estimator, kind in cases:
        (model := fitted(estimator, kind)).save(folder / f"{estimator}-{kind}.linsep")
        expected[f"{estimator}-{kind}"] = outputs(model, kind)
    for name, model in TAGGERS.items():
        model.fit(*SENTENCES).save(folder / f"{name}-sentences.linsep")
        expected[f"{name}-sentences"] = outputs(model, "sentences")
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")
