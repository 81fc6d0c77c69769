"""The public estimators: ours, with scikit-learn's bases.

Importing those takes a second and 100 MB, so all else is written without them.
"""

from pathlib import Path
from typing import Any, Self

from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags

from linsep.encoding import encoder
from linsep.estimators import (
    averaged,
    choice,
    crf,
    maxent,
    multilabel,
    perceptron,
    sequence_perceptron,
)
from linsep.estimators.loading import estimator_of
from linsep.persist.model_file import read_model


class _Face(BaseEstimator):
    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__ == __name__:
            cls.__doc__ = cls.__bases__[0].__doc__

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class Encoder(encoder.Encoder, TransformerMixin, _Face):
    # `set_output` wraps only the methods that the class itself has.
    transform, fit_transform = encoder.Encoder.transform, encoder.Encoder.fit_transform


class _Estimator(_Face):
    _encoder_kind = Encoder

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn. `encoder__ngrams` and the like also work on the default encoder."""
        is_nested = any(name.startswith("encoder__") for name in params)
        if is_nested and params.get("encoder", self.encoder) is None:
            params["encoder"] = Encoder()
        return super().set_params(**params)


class Perceptron(perceptron.Perceptron, ClassifierMixin, _Estimator):
    pass


class Pocket(perceptron.Pocket, Perceptron):
    pass


class AveragedPerceptron(averaged.AveragedPerceptron, ClassifierMixin, _Estimator):
    pass


class MaxEnt(maxent.MaxEnt, ClassifierMixin, _Estimator):
    pass


class MaxEntChoice(choice.MaxEntChoice, _Estimator):
    pass


class MultiLabelMaxEnt(multilabel.MultiLabelMaxEnt, ClassifierMixin, _Estimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label, tags.classifier_tags.multi_class = True, False
        tags.target_tags.multi_output, tags.target_tags.single_output = True, False
        return tags


class CRF(crf.CRF, _Estimator):
    pass


class SequencePerceptron(sequence_perceptron.SequencePerceptron, _Estimator):
    pass


def load(path: str | Path) -> Any:
    """Open a file that `model.save` wrote.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     MaxEnt().fit([[0], [1]], ["no", "yes"]).save(f"{folder}/model.linsep")
    ...     load(f"{folder}/model.linsep").predict([[1]]).tolist()
    ['yes']
    """
    kinds = Perceptron, Pocket, AveragedPerceptron, MaxEnt, MaxEntChoice, MultiLabelMaxEnt
    by_name = {kind.__name__: kind for kind in (*kinds, CRF, SequencePerceptron)}
    return read_model(path, lambda model: estimator_of(model, by_name[model.estimator]))
