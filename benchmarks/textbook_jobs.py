"""Iterative scaling, the perceptrons, single predictions, trials and separability."""

import numpy as np
import numpy_loops
import public_data
import scipy.sparse
from sklearn.linear_model import SGDClassifier
from timing import best_time, ratio, seconds

from linsep import AveragedPerceptron, Encoder, MaxEnt, Perceptron, Pocket, separability, trials

TEXTBOOK = {"alpha": 0, "pairs": "observed", "fit_intercept": False, "tol": 0}


def race(peer, own_job, peer_job, show=str, calls=1):
    """Each job returns what `show` turns into evidence that both did the same work."""
    own, own_result = best_time(own_job)
    theirs, their_result = best_time(peer_job, is_warm=True)
    results = f"{show(own_result)}; {show(their_result)}"
    return seconds(own / calls), peer, seconds(theirs / calls), ratio(theirs, own), results


def mnist_iis():
    images, digits = (part[:20_000] for part in public_data.mnist())
    encoder = Encoder(binarize=128, categorical="all")
    model = MaxEnt(solver="iis", step_bound=10_000, max_iter=500, encoder=encoder, **TEXTBOOK)
    return race(
        "NumPy, dense",
        lambda: model.fit(images, digits == 0).objective_,
        lambda: numpy_loops.textbook_iis(images, digits == 0, 10_000, 500),
        "objective {:.5f}".format,
    )


def ppattach(solver):
    from nltk.classify import MaxentClassifier

    (X, y), (X_test, y_test) = public_data.ppattach(), public_data.ppattach("devset")
    pairs = list(zip(X, y, strict=True))

    def show(model):
        predict = model.predict if isinstance(model, MaxEnt) else model.classify_many
        return f"{np.sum(np.array(predict(X_test)) == y_test):,} right"

    return race(
        "NLTK",
        lambda: MaxEnt(solver=solver, max_iter=100, **TEXTBOOK).fit(X, y),
        lambda: MaxentClassifier.train(pairs, solver, trace=0, max_iter=100),
        show,
    )


def averaged():
    (images, y), (test_images, y_test) = public_data.mnist(), public_data.mnist("t10k")
    X = images / 255
    settings = {"loss": "perceptron", "penalty": None, "learning_rate": "constant", "eta0": 1}
    peer = SGDClassifier(average=True, max_iter=10, tol=None, n_jobs=-1, random_state=0, **settings)
    return race(
        "SGDClassifier",
        lambda: AveragedPerceptron(random_state=0).fit(X, y),
        lambda: peer.fit(X, y),
        lambda model: f"{model.score(test_images / 255, y_test):.2%}",
    )


def one_dict_at_a_time():
    from nltk.classify.maxent import BinaryMaxentFeatureEncoding, MaxentClassifier

    (X, y), (X_test, y_test) = public_data.conll_dicts(), public_data.conll_dicts("test.txt")
    model = MaxEnt(pairs="observed", fit_intercept=False, tol=1e-3).fit(X, y)
    # NLTK gets the same weights, as its own training would take hours.
    encoding = BinaryMaxentFeatureEncoding.train(list(zip(X, y.tolist(), strict=True)))
    columns = {name: place for place, name in enumerate(model.feature_names_)}
    labels = {label: place for place, label in enumerate(model.classes_)}
    weights = [
        model.coef_[labels[label], columns[f"{key}={value}"]]
        for key, value, label in encoding._mapping
    ]
    peer, rows = MaxentClassifier(encoding, np.array(weights)), X_test[:3000]
    return race(
        "NLTK",
        lambda: [model.predict([row])[0] for row in rows],
        lambda: [peer.classify(row) for row in rows],
        lambda predicted: f"{np.mean(predicted == y_test[: len(rows)]):.2%}",
        calls=len(rows),
    )


def three_and_five():
    images, digits = public_data.mnist()
    chosen = np.isin(digits, (3, 5))
    return images[chosen] / 255, np.where(digits[chosen] == 5, 1.0, -1.0)


def mnist_pocket():
    X, signs = three_and_five()
    return race(
        "NumPy",
        lambda: Pocket(random_state=0).fit(X, signs).train_errors_,
        lambda: numpy_loops.pocket(
            np.c_[np.ones(len(X)), X], signs, 1000, np.random.default_rng(0)
        )[1],
        "{} errors".format,
    )


def perceptron_trials():
    X, y = public_data.homework("hw1_15_train")
    return race(
        "NumPy",
        lambda: trials(Perceptron(shuffle="once"), X, y, random_state=0).updates.mean(),
        lambda: numpy_loops.perceptron_trials(X, y, 2000),
        "{:.1f} updates".format,
    )


def pocket_trials():
    train, test = public_data.homework("hw1_18_train"), public_data.homework("hw1_18_test")
    return race(
        "NumPy",
        lambda: trials(Pocket(max_updates=50), *train, test=test, random_state=0).test_error.mean(),
        lambda: numpy_loops.pocket_trials(*train, *test, updates=50, runs=2000),
        "error {:.3f}".format,
    )


def mnist_separability():
    import cvxpy

    X, signs = three_and_five()

    def by_cvxpy():
        scores = scipy.sparse.csr_array(X) @ cvxpy.Variable(X.shape[1]) + cvxpy.Variable()
        problem = cvxpy.Problem(cvxpy.Minimize(0), [cvxpy.multiply(signs, scores) >= 1])
        problem.solve(solver="CLARABEL")
        return problem.status == "optimal"

    return race("CVXPY, Clarabel", lambda: separability(X, signs).separable, by_cvxpy)


def table(jobs):
    def rows(is_wanted):
        yield "Job", "linsep", "Peer", "Its time", "Ratio", "linsep's result; the peer's"
        yield from ((name, *job()) for name, job in jobs.items() if is_wanted(name))

    return rows


textbook = table(
    {
        "The textbook IIS job on MNIST": mnist_iis,
        "GIS, ppattach as dicts, 100 iterations": lambda: ppattach("gis"),
        "IIS, ppattach as dicts, 100 iterations": lambda: ppattach("iis"),
        "AveragedPerceptron, MNIST, 10 epochs": averaged,
        "`predict` on one CoNLL dict": one_dict_at_a_time,
        "Pocket, MNIST 3 against 5, 1,000 updates": mnist_pocket,
    }
)
teaching = table(
    {
        "2,000 perceptron trials, `hw1_15`": perceptron_trials,
        "2,000 pocket trials, `hw1_18`": pocket_trials,
        "Is MNIST 3 against 5 separable?": mnist_separability,
    }
)
