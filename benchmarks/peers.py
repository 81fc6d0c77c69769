"""The other libraries that fit maximum entropy. Each returns `coef` and `intercept`."""

import functools

import numpy as np
import scipy.sparse
from sklearn.linear_model import LogisticRegression


def scikit_learn(solver, X, y, alpha, tol):
    settings = {} if tol is None else {"solver": solver, "tol": tol, "max_iter": 10**6}
    model = LogisticRegression(C=1 / alpha, random_state=0, **settings).fit(X, y)
    return model.coef_, model.intercept_


def liblinear(X, y, alpha, tol, solver=0):
    from liblinear import liblinearutil

    # -R leaves the intercept unpenalised.
    options = f"-q -s {solver} -c {1 / alpha} -B 1 -R" + ("" if tol is None else f" -e {tol}")
    labels = np.unique(y, return_inverse=True)[1]
    model = liblinearutil.train(labels, scipy.sparse.csr_matrix(X, dtype=np.float64), options)
    coef, intercept = model.get_decfun(model.get_labels().index(1))
    return np.array([coef]), np.array([intercept])


def glum(X, y, alpha, tol):
    from glum import GeneralizedLinearRegressor

    model = GeneralizedLinearRegressor(
        family="binomial", alpha=alpha / len(y), l1_ratio=0, gradient_tol=tol
    ).fit(X, np.unique(y, return_inverse=True)[1])
    return model.coef_[None], np.array([model.intercept_])


SOLVERS = ("newton-cg", "newton-cholesky", "lbfgs", "saga", "sag")
PEERS = {solver: functools.partial(scikit_learn, solver) for solver in SOLVERS}
PEERS |= {"LIBLINEAR": liblinear, "glum": glum}


def suitable(X, y):
    """The peers that can fit this problem in memory, the likeliest winners first."""
    n_classes = len(np.unique(y))
    n_weights = X.shape[1] * (1 if n_classes == 2 else n_classes)
    names = ["newton-cg", "lbfgs", "saga", "sag"]
    if n_weights <= 10_000:
        names.insert(0 if n_weights <= 1500 else 2, "newton-cholesky")
    if n_classes == 2:
        names[1:1] = ["LIBLINEAR", "glum"] if n_weights <= 10_000 else ["LIBLINEAR"]
    return names
