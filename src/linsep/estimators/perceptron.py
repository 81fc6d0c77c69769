"""`Perceptron` and `Pocket`."""

import copy
from typing import Any, Self

import numpy as np

from linsep import alerts
from linsep.arrays import Floats, Integers
from linsep.checks import bad_value, check_choice, check_count, check_flag, check_number
from linsep.encoding.base import Encoded
from linsep.encoding.encoder import Encoder
from linsep.estimators.base import LinearClassifier, OfFit, draw_seed
from linsep.estimators.data.labels import require_two_classes
from linsep.estimators.data.training import TrainingSet
from linsep.matrix.blocks.rows import weighted_rows
from linsep.matrix.layouts.converting import fastest_layout
from linsep.matrix.layouts.layout import Layout
from linsep.matrix.stats.moments import column_moments
from linsep.messages import Message, Option
from linsep.model.fits import PerceptronFit
from linsep.online import fitting
from linsep.online.history import History
from linsep.online.learning import PICKS, SHUFFLES, Schedule
from linsep.online.rule import TIES, Rule, count_scores


def perceptron_layout(encoded: Encoded, threads: int) -> Layout:
    """Sums in a fixed order gain little from dense rows, so zeros are soon worth skipping."""
    return fastest_layout(encoded.expanded(), 0.5, threads)


def testable(layout: Layout, labels: Integers) -> tuple[Layout, Integers, int]:
    """Without the rows whose label training lacks, and their count. Those are always wrong."""
    if (is_known := labels >= 0).all():
        return layout, labels, 0
    return layout.subset(np.flatnonzero(is_known)), labels[is_known], int((~is_known).sum())


def started(schedule: Schedule, rule: Rule, n_features: int, coef: Any, intercept: Any) -> Schedule:
    if coef is None and intercept is None:
        return schedule
    start, n_scores = rule.zero_weights(n_features), count_scores(rule.n_classes)
    targets = {
        "coef_init": (coef, start[:-1, :n_scores].T),
        "intercept_init": (intercept, start[-1, :n_scores]),
    }
    for name, (given, target) in targets.items():
        values = np.asarray(0 if given is None else given, np.float64)
        if values.squeeze().shape not in ((), target.squeeze().shape):
            raise bad_value(name, f"one number or of the shape {target.shape}", given)
        for value in values[~np.isfinite(values)][:1].tolist():
            raise bad_value(name, "finite", value)
        target[...] = values.reshape(target.shape) if values.size == target.size else values
    if start[-1].any() and not rule.bias:
        raise ValueError(
            Message("With `bias=0` there is no intercept, so it cannot start above or below 0.")
        )
    start[-1] /= rule.bias or 1
    return schedule._replace(start=start)


def require_finite(weights: Floats) -> None:
    if not np.isfinite(weights).all():
        raise ValueError("The weights overflowed, as the values in X are too large. Rescale them.")


class Perceptron(LinearClassifier):
    """The perceptron learning algorithm, with each textbook convention as a parameter.

    From zero, it adds `learning_rate * y * (bias, x)` on each mistake, and stops when no row
    is wrong. With more than two classes, a mistake adds the row to its own class and takes it from
    the best wrong one.

    Parameters
    ----------
    pick : {"next", "same", "first", "random"}, default "next"
        After an update: go on to the next row, check the same row again, start again from the top,
        or draw evenly from all wrong rows.
    shuffle : {"never", "once", "epoch"}, default "never"
        The order of the rows: as given, one random order, or a new one for each pass.
    tie : {"negative", "positive", "mistake"}, default "negative"
        A score of zero means `classes_[0]`, means `classes_[1]`, or is always wrong in training and
        predicts `classes_[1]`.
    learning_rate : float, default 1.0
    bias : float, default 1.0
        The constant input. 0 gives no intercept.
    max_updates : int, default 100_000
        Reaching this cap with rows still wrong gives a `ConvergenceWarning`.
    record : bool, default False
        Keep `history_`, which holds a copy of the training data.
    random_state : int, optional
    encoder : Encoder, optional
    n_jobs : int, optional
        Threads for preparing and predicting; by default, all cores.

    Attributes
    ----------
    coef_ : array of shape (1, n_features) for two classes, else (n_classes, n_features)
    intercept_ : array of shape (1,) or (n_classes,)
    classes_, feature_names_, feature_mean_, feature_std_, encoder_
    n_updates_, train_errors_ : int
    update_counts_ : array of shape (n_rows,)
        The updates that each row caused: the coefficients of the dual form.
    converged_ : bool
        Whether no training row is wrong.
    history_ : History
        With `record`: `row`, `coef`, `intercept` and `train_errors` after each update.

    Examples
    --------
    >>> model = Perceptron(tie="mistake").fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> model.coef_, model.intercept_, model.n_updates_
    (array([[1., 1.]]), array([-3.]), 7)
    """

    _keeps_pocket = False
    _live_parameters = ("n_jobs", "tie")

    n_updates_, train_errors_ = OfFit[int](), OfFit[int]()
    update_counts_, history_ = OfFit[Integers](), OfFit[History]()

    def __init__(
        self,
        *,
        pick: str = "next",
        shuffle: str = "never",
        tie: str = "negative",
        learning_rate: float = 1.0,
        bias: float = 1.0,
        max_updates: int = 100_000,
        record: bool = False,
        random_state: Any = None,
        encoder: Encoder | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.pick = pick
        self.shuffle = shuffle
        self.tie = tie
        self.learning_rate = learning_rate
        self.bias = bias
        self.max_updates = max_updates
        self.record = record
        self.random_state = random_state
        self.encoder = encoder
        self.n_jobs = n_jobs

    def _conventions(self, n_classes: int) -> tuple[Rule, Schedule]:
        """The parameters, checked, in the form that kernels take."""
        check_choice("pick", self.pick, PICKS)
        check_choice("shuffle", self.shuffle, SHUFFLES)
        check_choice("tie", self.tie, TIES)
        check_number("learning_rate", self.learning_rate, least=0, open=True)
        check_number("bias", self.bias)
        check_count("max_updates", self.max_updates, least=0)
        check_flag("record", self.record)
        if self.tie == "positive" and n_classes > 2:
            template = (
                "`tie='positive'` needs two classes, but there are {}. Use 'negative', where the "
                "first of the best scores wins, or 'mistake'."
            )
            raise ValueError(Message(template, n_classes))
        rule = Rule.of(n_classes, self.tie, self.learning_rate, self.bias)
        return rule, Schedule.of(self.pick, self.shuffle, self.max_updates)

    def fit(
        self, X: Any, y: Any, classes: Any = None, coef_init: Any = None, intercept_init: Any = None
    ) -> Self:
        """Learn from the rows of X and their labels y. `classes` declares any that y may lack.

        `coef_init` and `intercept_init` are the starting weights, in the shapes of `coef_` and
        `intercept_`, or one number for all. By default they are 0.
        """
        training = TrainingSet.of(X, y, classes, self._asked_encoder, self.n_jobs)
        require_two_classes(training.classes)
        rule, schedule = self._conventions(len(training.classes))
        layout, labels = perceptron_layout(training.encoded, training.threads), training.labels
        schedule = started(schedule, rule, layout.shape[1], coef_init, intercept_init)
        # A fit that draws nothing leaves NumPy's global generator alone.
        seed = draw_seed(self.random_state if schedule.is_random or self.random_state else 0)
        fit = fitting.fit(
            layout, labels, rule, schedule, seed, self._keeps_pocket, self.record, training.threads
        )
        require_finite(fit.last_weights)

        moments = column_moments(weighted_rows(layout, None, training.threads), layout.shape[1])
        last = rule.coef_and_intercept(fit.last_weights) if self._keeps_pocket else (None, None)
        record = PerceptronFit(
            converged=fit.errors == 0,
            n_updates=int(fit.update_counts.sum()),
            train_errors=fit.errors,
            update_counts=fit.update_counts,
            last_coef=last[0],
            last_intercept=last[1],
            # A copy, as the history is derived later and the caller may change X before then.
            history=None
            if fit.log is None
            else History(copy.deepcopy(layout), labels, rule, schedule.start, fit.log),
        )
        self._keep_classifier(training, *rule.coef_and_intercept(fit.weights), moments, record)
        if not (self._keeps_pocket or record.converged):
            message = Message(
                "The perceptron reached {} with {:,} of {:,} rows still wrong. It never stops "
                "unless a hyperplane separates the classes, which {} tells. If one does, raise "
                "`max_updates`. If none does, use {}, which keeps the best weights that it meets.",
                *(Option("max_updates", self.max_updates), fit.errors, len(labels)),
                *(Option("separability(X, y)"), Option("Pocket")),
            )
            alerts.warn_unconverged(message, stacklevel=2)
        return self


class Pocket(Perceptron):
    """The pocket algorithm: a perceptron that keeps the best weights that it passes through.

    The pocket starts with the first weights, and takes the perceptron's whenever they make strictly
    fewer training errors. The parameters are those of `Perceptron`, with `pick="random"` and
    `max_updates=1000`. Using up the updates is its normal end, and gives no warning.

    Attributes
    ----------
    coef_, intercept_, train_errors_
        The pocket. The other attributes are as for `Perceptron`.
    last_coef_, last_intercept_
        The perceptron's final weights, in the shapes of `coef_` and `intercept_`.

    Examples
    --------
    >>> Pocket(random_state=0).fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]).train_errors_
    1
    """

    _keeps_pocket = True

    last_coef_, last_intercept_ = OfFit[Floats](), OfFit[Floats]()

    def __init__(
        self,
        *,
        pick: str = "random",
        shuffle: str = "never",
        tie: str = "negative",
        learning_rate: float = 1.0,
        bias: float = 1.0,
        max_updates: int = 1000,
        record: bool = False,
        random_state: Any = None,
        encoder: Encoder | None = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            pick=pick,
            shuffle=shuffle,
            tie=tie,
            learning_rate=learning_rate,
            bias=bias,
            max_updates=max_updates,
            record=record,
            random_state=random_state,
            encoder=encoder,
            n_jobs=n_jobs,
        )
