import io

import pytest

from linsep import MaxEnt, plot


@pytest.mark.filterwarnings("ignore:Glyph")
def test_users_words_stay_plain_text():
    X, y = [{"$a_$": 1}, {"$\\b$": 1}, {"c": 1}, {}], ["$\\x$", "_hidden", "垃圾", "[red]"]
    model = MaxEnt().fit(X, y)
    pictures = (
        plot.data(X, y),
        plot.boundary(model, X, y),
        plot.weights(model),
        plot.confusion(model, X, y),
    )
    for ax in pictures:
        ax.figure.savefig(io.BytesIO())  # these would fail to parse as mathematics
    assert [text.get_text() for text in pictures[0].get_legend().get_texts()] == sorted(y)
