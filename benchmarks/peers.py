"""The other libraries that fit maximum entropy. Each returns `coef` and `intercept`."""

import functools

import numpy as np
import scipy.sparse
from sklearn.linear_model import LogisticRegression


def scikit_learn(solver, X, y, alpha, tol, is_l1=False):
    settings = {} if tol is None else {"solver": solver, "tol": tol, "max_iter": 10**6}
    model = LogisticRegression(C=1 / alpha, l1_ratio=int(is_l1), random_state=0, **settings)
    model.fit(X, y)
    return model.coef_, model.intercept_


def liblinear(X, y, alpha, tol, is_l1=False):
    from liblinear import liblinearutil

    # -R leaves the intercept unpenalised.
    options = f"-q -s {6 * is_l1} -c {1 / alpha} -B 1 -R" + ("" if tol is None else f" -e {tol}")
    labels = np.unique(y, return_inverse=True)[1]
    model = liblinearutil.train(labels, scipy.sparse.csr_matrix(X, dtype=np.float64), options)
    coef, intercept = model.get_decfun(model.get_labels().index(1))
    return np.array([coef]), np.array([intercept])


def glum(X, y, alpha, tol, is_l1=False):
    from glum import GeneralizedLinearRegressor

    model = GeneralizedLinearRegressor(
        family="binomial", alpha=alpha / len(y), l1_ratio=int(is_l1), gradient_tol=tol
    ).fit(X, np.unique(y, return_inverse=True)[1])
    return model.coef_[None], np.array([model.intercept_])


def cyanure(X, y, alpha, tol, is_l1=False):
    from cyanure.estimators import Classifier

    labels = np.unique(y, return_inverse=True)[1]
    model = Classifier(
        loss="logistic" if labels.max() == 1 else "multiclass-logistic",
        penalty="l1" if is_l1 else "l2",
        lambda_1=alpha / len(y),
        tol=tol,
        max_iter=10**5,
        verbose=False,
    ).fit(X, labels)
    return model.coef_.reshape(X.shape[1], -1).T, np.ravel(model.intercept_)


def skglm(X, y, alpha, tol, is_l1=True):
    from skglm import SparseLogisticRegression

    model = SparseLogisticRegression(alpha / len(y), tol=tol, max_iter=1000).fit(X, y)
    return model.coef_, np.ravel(model.intercept_)


SOLVERS = ("newton-cg", "newton-cholesky", "lbfgs", "saga", "sag")
PEERS = {solver: functools.partial(scikit_learn, solver) for solver in SOLVERS}
PEERS |= {"LIBLINEAR": liblinear, "glum": glum, "Cyanure": cyanure, "skglm": skglm}


def suitable(X, y, is_l1=False):
    """The peers that can fit this problem in memory, the likeliest winners first."""
    n_classes = len(np.unique(y))
    if is_l1:
        return ["LIBLINEAR", "skglm"] * (n_classes == 2) + ["Cyanure", "saga"]
    n_weights = X.shape[1] * (1 if n_classes == 2 else n_classes)
    names = ["newton-cg", "lbfgs", "saga", "sag", "Cyanure"]
    if n_weights <= 10_000:
        names.insert(0 if n_weights <= 1500 else 2, "newton-cholesky")
    if n_classes == 2:
        names[1:1] = ["LIBLINEAR", "glum"] if n_weights <= 10_000 else ["LIBLINEAR"]
    return names
