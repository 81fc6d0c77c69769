"""What all the estimators share: the model that each holds, and its attributes and predictions."""

import sys
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import numpy as np

from linsep.arrays import Array, Floats, Integers
from linsep.checks import check_fitted
from linsep.encoding.encoder import Encoder, features_of
from linsep.encoding.expansion import plain_encoding
from linsep.encoding.from_dask import from_dask, is_dask
from linsep.encoding.from_device import in_main_memory
from linsep.estimators.data.labels import find_classes, merge_classes, places_among, weights_for
from linsep.estimators.data.training import PartedSet, TrainingSet
from linsep.matrix.stats.moments import Moments
from linsep.model.fits import Fit
from linsep.model.linear import Classifier, Model, classifier_of, model_of
from linsep.model.predicting import predict
from linsep.model.source import Source
from linsep.parameters import parameter_names, parameters_of
from linsep.persist.model_file import write_model

if TYPE_CHECKING:
    import polars as pl

Value = TypeVar("Value")


def draw_seed(random_state: Any) -> int:
    """The seed of the kernels' generator. A whole number is its own seed."""
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**64:
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**63))
    if not isinstance(random_state, np.random.RandomState | None):
        raise ValueError(
            "random_state must be None, a whole number of at least 0 or a NumPy generator; "
            f"got {random_state!r}."
        )
    return int((random_state or np.random).randint(2**63 - 1, dtype=np.int64))


class OfModel(Generic[Value]):
    """An attribute `name_` that is the field `name` of the estimator's model."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._field = name.removesuffix("_")

    def __get__(self, estimator: "LinearEstimator", owner: type | None = None) -> Value:
        return self if estimator is None else self._read(model_of(estimator))

    def __set__(self, estimator: "LinearEstimator", value: Value) -> None:
        estimator._model = self._changed(estimator._model, {self._field: value})

    def _read(self, model: Model) -> Value:
        return getattr(model, self._field)

    def _changed(self, model: Model, change: dict[str, Any]) -> Model:
        return replace(model, **change)


class OfFit(OfModel[Value]):
    """The same for the model's record of its fit. It is missing while that field is None."""

    def _read(self, model: Model) -> Value:
        if (value := getattr(model.fit, self._field)) is None:
            raise AttributeError(f"This {model.estimator} has no {self._field}_.")
        return value

    def _changed(self, model: Model, change: dict[str, Any]) -> Model:
        return replace(model, fit=replace(model.fit, **change))


class LinearEstimator:
    encoder: Encoder | None
    n_jobs: int | None
    encoder_: Encoder
    _model: Model
    # The parameters that take effect without another fit.
    _live_parameters: ClassVar[tuple[str, ...]] = ("n_jobs",)

    feature_mean_, feature_std_ = OfModel[Floats](), OfModel[Floats]()
    converged_ = OfFit[bool]()

    def explain(self, X: Any = None, top: int = 10) -> "pl.DataFrame":
        """The strongest features, of the model or of each row's score.

        Without X: for each class, the `top` features by `strength`, which is the weight times the
        feature's standard deviation. With X: for each row, the `top` contributions to its score,
        each the weight times the distance from the training mean. A "(baseline)" and a
        "(remainder)" make them add up to the score: that of the predicted class or, with two
        classes, that of `classes_[1]`.
        """
        from linsep.model.explanation import explain  # which loads Polars

        return explain(model_of(self), X, top)

    def save(self, path: str | Path) -> None:
        """Write the model and its encoder to one file, for `linsep.load`."""
        write_model(model_of(self).with_parameters(**plain_parameters(self)), path)

    @property
    def feature_names_(self) -> Array:
        """The name of each column of `coef_`."""
        return model_of(self).features.names

    @property
    def n_features_in_(self) -> int:
        return self.encoder_.n_features_in_

    @property
    def feature_names_in_(self) -> Array:
        return self.encoder_.feature_names_in_

    def __linsep_model__(self) -> Model:
        check_fitted(self, "_model")
        model = self._model
        for name in self._live_parameters:
            if (value := getattr(self, name)) != model.parameters[name]:
                model = model.with_parameters(**{name: value})
        return model

    def _keep(self, kind: type[Model], encoder: Encoder, moments: Moments, **fields: Any) -> None:
        """Called only once a fit has worked, so that a failed one leaves the old model whole."""
        self.encoder_, self._model = (
            encoder,
            kind(
                estimator=_own_class(self).__name__,
                parameters=plain_parameters(self),
                features=features_of(encoder),
                feature_mean=moments.mean,
                feature_std=moments.std,
                **fields,
            ),
        )

    @property
    def _asked_encoder(self) -> Encoder:
        return encoder_kind(type(self))() if self.encoder is None else self.encoder


def encoder_kind(estimator_kind: type) -> type[Encoder]:
    return getattr(estimator_kind, "_encoder_kind", Encoder)


def _own_class(estimator: LinearEstimator) -> Any:
    """Ours, if a user has derived another from it."""
    return next(kind for kind in type(estimator).__mro__ if kind.__module__.startswith("linsep."))


def plain_parameters(estimator: LinearEstimator) -> dict[str, Any]:
    """Without the generators and splitters, which a model file cannot hold."""
    parameters = {name: getattr(estimator, name) for name in parameter_names(_own_class(estimator))}
    for name in parameters.keys() & {"random_state", "folds"}:
        parameters[name] = parameters[name] if isinstance(parameters[name], Integral) else None
    return parameters | {"encoder": estimator.encoder and parameters_of(estimator.encoder)}


class _Coefficients(OfModel[Floats]):
    def __get__(self, estimator: LinearEstimator, owner: type | None = None) -> Floats:
        """scikit-learn's selectors take each weight for a column of X, and have no other hook."""
        caller = sys._getframe(1).f_globals.get("__name__", "")
        if estimator is not None and caller.startswith("sklearn.feature_selection"):
            encoding = estimator.encoder_.encoding_
            names = getattr(getattr(plain_encoding(encoding), "columns", None), "labels", None)
            if names is not None and list(encoding.features()) != [(name,) for name in names]:
                raise ValueError(
                    "The model's features are not the columns of X, so their weights cannot select "
                    "columns. Put a linsep.Encoder before the selector, in a Pipeline."
                )
        return super().__get__(estimator, owner)


class LinearClassifier(LinearEstimator):
    coef_, intercept_ = _Coefficients(), OfModel[Floats]()
    classes_, class_counts_ = OfModel[Array](), OfModel[Integers]()
    source_ = OfModel[Source | None]()

    def predict(self, X: Any) -> Array:
        """The label of each row, of shape (n_rows,). The first of the best scores wins."""
        return predict(classifier_of(self), X, Classifier.labels)

    def decision_function(self, X: Any) -> Floats:
        """Scores of shape (n_rows, n_classes), or (n_rows,) for `classes_[1]` out of two."""
        return predict(classifier_of(self), X, lambda _, scores: scores)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows that `predict` gets right."""
        if is_dask(X):
            X, y, sample_weight = from_dask(X, y, sample_weight)
        chosen = in_main_memory(predict(model := classifier_of(self), X, Classifier.choose))
        true = places_among(model.classes, y)
        if len(true) != len(chosen):
            raise ValueError(f"X has {len(chosen):,} rows, but y has {len(true):,} labels.")
        if (true < 0).all():  # which says so if they are of another kind
            merge_classes(model.classes, find_classes(y)[0])
        return float(np.average(chosen == true, weights=weights_for(len(true), sample_weight)))

    def _keep_classifier(
        self,
        training: TrainingSet | PartedSet,
        coef: Floats,
        intercept: Floats,
        moments: Moments,
        fit: Fit,
    ) -> None:
        labels = {"classes": training.classes, "class_counts": training.class_counts}
        if training.sample_weight is not None:
            labels["class_totals"] = training.class_totals
        self._keep(
            Classifier,
            training.encoder,
            moments,
            coef=coef,
            intercept=intercept,
            fit=fit,
            source=training.source,
            **labels,
        )
