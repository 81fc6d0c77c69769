"""What the commands print for a tagger."""

from typing import TYPE_CHECKING, Any, TextIO

from linsep.cli.display import aligned, printable, say

if TYPE_CHECKING:
    from linsep.io.datasets import Dataset
    from linsep.model.tagger import Tagger

_WEIGHT = "{:.4g}".format


def write_tagged(
    model: "Tagger", part: "Dataset", stream: TextIO, with_proba: bool
) -> tuple[int, int]:
    """The input with one more column, or two. Counts the tokens, and the unseen features."""
    from linsep.io.text.sentence_lines import LABEL_MARK

    labels, n_unseen = list[str](), 0
    pieces = "".join(part.kept[0].to_list()).split(LABEL_MARK)
    with part.naming_lines():
        for lattice in model.lattices(part.X):
            own = list(map(str, model.classes[path := lattice.best_path()].tolist()))
            if with_proba:
                shares = lattice.marginals()[range(len(path)), path].tolist()
                gap = pieces[0][-1]
                own = [f"{label}{gap}{share:.6g}" for label, share in zip(own, shares, strict=True)]
            labels += own
            n_unseen += lattice.n_unseen
    text = "".join(map(str.__add__, pieces, [*labels, ""]))
    if stream.isatty():
        text = "\n".join("\t".join(map(printable, line.split("\t"))) for line in text.split("\n"))
    stream.write(text)
    return len(labels), n_unseen


def transition_lines(model: "Tagger", top: int) -> list[str]:
    import numpy as np

    order = np.argsort(-model.transitions, axis=None, kind="stable")
    weights, lines = model.transitions.ravel(), []
    for title, places, sign in (("Likely", order, 1), ("Unlikely", order[::-1], -1)):
        chosen = places[weights[places] * sign > 0][:top].tolist()
        rows = [
            (
                "{} -> {}".format(*model.classes[[*divmod(at, len(model.classes))]]),
                _WEIGHT(weights[at]),
            )
            for at in chosen
        ]
        lines += ["", *aligned([(f"{title} transitions", "Weight"), *rows])] * bool(rows)
    return lines


def explain_sentence(
    model: "Tagger", dataset: "Dataset", row: int | None, top: int
) -> tuple[Any, list[str]]:
    from linsep.model.explanation import explain

    if (at := row or 0) >= (count := len(dataset.X)):
        raise ValueError(
            f"--row {row} is past the end. {dataset.name} has the sentences 0 to {count - 1}."
        )
    if row is None and count > 1:
        say(f"This is the first of {count:,} sentences. --row picks another.")
    table, lines = explain(model, [sentence := dataset.X[at]], top), []
    table = table.with_columns(table["row"] + at)
    for (place, label), part in table.group_by("token", "prediction", maintain_order=True):
        word = sentence[place][0] if isinstance(sentence[place], tuple) else sentence[place]
        shown = f", {word!r}," if isinstance(word, str) else ""
        rows = [
            (name, f"{share:+.3f}") for name, share in part.select("feature", "contribution").rows()
        ]
        lines += ["", printable(f"Token {place}{shown} is tagged as {label}.")]
        lines += aligned([("Feature", "Contribution"), *rows])
    return table, lines[1:]
