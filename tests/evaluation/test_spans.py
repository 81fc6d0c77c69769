import pytest

from linsep import CRF, evaluate

LABELS = ["O", "B-X", "I-X", "E-X", "S-X", "B-Y", "I-Y"]
ECHO = [[[label] for label in LABELS]] * 9, [LABELS] * 9


@pytest.mark.parametrize(
    ("true", "predicted", "counts"),
    [
        ("B-X I-X O B-Y", "B-X I-X O B-X", (1, 2, 2)),
        ("I-X I-X B-X I-Y", "B-X I-X B-X B-Y", (3, 3, 3)),
        ("B-X I-X I-X", "B-X I-X O", (0, 1, 1)),
        ("B-X E-X S-X S-X", "B-X E-X B-X E-X", (1, 3, 2)),
        ("B-X | I-X", "B-X | B-X", (2, 2, 2)),
        ("B-NEW I-NEW B-X", "O O B-X", (1, 2, 1)),
    ],
)
def test_spans_as_conlleval_counts_them(true, predicted, counts):
    model = CRF(alpha=0.01).fit(*ECHO)
    model.transitions_ = 0 * model.transitions_
    X = [[[label] for label in own.split()] for own in predicted.split("|")]
    result = evaluate(model, X, [own.split() for own in true.split("|")])
    right, n_true, n_predicted = counts
    assert (result.recall, result.precision) == (right / n_true, right / n_predicted)
    assert (result + result).f1 == 2 * right / (n_true + n_predicted)


def test_other_labels_have_no_spans():
    X, y = [["a", "b"]], [["IN", "O"]]
    assert evaluate(CRF().fit(X, y), X, y).f1 is None
