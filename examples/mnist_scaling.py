"""Is this digit a 0? The textbook's iterative scaling, beside the default solver.

Usage: python mnist_scaling.py FOLDER_WITH_THE_IDX_FILES FOLDER_FOR_PICTURES
"""

import sys
from pathlib import Path

from matplotlib import pyplot

from linsep import Encoder, MaxEnt, plot, read

data, pictures = map(Path, sys.argv[1:])
X, digits = read(data / "train-images-idx3-ubyte.gz", rows=20_000)
X_test, test_digits = read(data / "t10k-images-idx3-ubyte.gz")
y, y_test = digits == 0, test_digits == 0

# Every (pixel, value, label) that occurs in training is a feature.
textbook = {
    "encoder": Encoder(binarize=128, categorical="all"),
    "solver": "iis",
    "pairs": "observed",
    "fit_intercept": False,
    "alpha": 0,
    "tol": 0,
    "max_iter": 500,
}
models = {
    "IIS with step_bound=10000": MaxEnt(step_bound=10_000, **textbook),
    "IIS with each row's own total": MaxEnt(**textbook),
    "The default solver and penalty": MaxEnt(encoder=Encoder(binarize=128)),
}

figure, (left, right) = pyplot.subplots(1, 2, figsize=(12, 4.5), layout="constrained")
for (name, model), dashes in zip(models.items(), [":", "--", "-"], strict=True):
    errors = (model.fit(X, y).predict(X_test) != y_test).sum()
    print(f"{name}: {errors} test errors after {model.n_iter_} iterations")
    left.loglog(range(1, model.n_iter_ + 1), model.history_.objective, dashes, lw=2, label=name)
left.set(xlabel="Iteration", ylabel="Objective")
left.legend()
plot.weights(model, ax=right)
figure.savefig(pictures / "scaling.png", dpi=80)
