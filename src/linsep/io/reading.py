"""`read`: from a path to X and y, in any format."""

from collections.abc import Sequence
from typing import Any

from linsep import alerts, forks
from linsep.io.datasets import read_dataset
from linsep.io.options import ReadOptions
from linsep.io.paths import Paths
from linsep.io.resources import check_placing, client_for, size_in_bytes
from linsep.io.template import Template
from linsep.messages import Message
from linsep.model.linear import HasModel, labeller_of


def read(
    path: Paths,
    label: str | None = None,
    format: str | None = None,
    like: HasModel | None = None,
    *,
    encoding: str = "utf-8",
    rows: int | None = None,
    positive: object = None,
    classes: Sequence[Any] | None = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    values: str | None = None,
    label_case: str | None = None,
    label_separator: str | None = None,
    verbatim: Sequence[str] | str = (),
    memory: int | str | None = None,
    scheduler: Any = None,
) -> tuple[Any, Any]:
    """Read files as `X, y`. Rows that had to be skipped give a warning.

    X is a Polars frame for a table, a NumPy array for images or bare numbers, a SciPy array for
    svmlight, and a list for named features or sentences. y is an array of the shape (n_rows,). It
    tells a model how the file was read, and any weights that the file gives its rows. Data past
    `memory`, or on a cluster, comes as two `Parts`.

    Parameters
    ----------
    path : str or list of them
        A file, which may be compressed; "-" for standard input; or a sample, such as "sample:iris".
        Several files, a pattern such as `logs/*.csv`, or a folder, are read as one.
    label : str, optional
        A column's name, "first" or "last". By default, the one called label, class, target or y,
        else the last.
    format : str, optional
        "arff", "conll", "conllu", "crfsuite", "events", "fasttext", "idx", "jsonl", "numpy",
        "svmlight", "table", "texts", "tokens" or "vw". By default it is recognised. Workbooks and
        Parquet files are tables.
    like : fitted model, optional
        Read the file as that model's training file was read. Without labels, y is None.
    encoding : str, default "utf-8"
    rows : int, optional
        Only the first so many.
    positive : label, optional
        This label against all the others, which become "(rest)".
    classes : list of labels, optional
        Only the rows of these.
    header, separator, decimal, sheet : optional
        For a table, where the defaults are wrong or the file is ambiguous.
    values : {":", "="}, optional
        For events: what stands between a feature's name and its value.
    label_case : {"merge", "keep"}, optional
        For labels such as Yes and yes.
    label_separator : str, optional
        What stands between the labels in one cell. Where rows have several, y holds lists.
    verbatim : list of columns or "all", optional
        Columns in which numbers may mix with words, and letter case matters.
    memory : size such as "2GB", or bytes, optional
        Keep data that would need more than this in temporary files.
    scheduler : address or Dask client, optional
        Have that cluster's workers read the files, and keep the data.

    Examples
    --------
    >>> X, y = read("sample:iris")
    >>> X.shape, y[0]
    ((150, 4), 'setosa')
    """
    check_placing(memory, scheduler)
    model = None if like is None else labeller_of(like)
    options = ReadOptions(
        label=None if label is None else str(label),
        format=format,
        like=None if model is None else Template.of(model),
        needs_labels=like is None,
        encoding=encoding,
        rows=rows,
        positive=None if positive is None else str(positive),
        classes=None if classes is None else list(map(str, classes)),
        header=header,
        separator=separator,
        decimal=decimal,
        sheet=sheet,
        values=values,
        label_case=label_case,
        label_separator=label_separator,
        verbatim=verbatim,
    )
    if forks.deputy is None:
        X, y, notes = _read(path, options, size_in_bytes(memory), client_for(scheduler))
    elif memory is None and scheduler is None:
        X, y, notes = forks.deputy.call(_read, path, options, None, None)
    else:
        template = (
            "`memory` and `scheduler` do not work in a forked process. Start it with 'spawn'."
        )
        raise ValueError(Message(template))
    for note in notes:
        alerts.warn(UserWarning(note), stacklevel=2)
    return X, y


def _read(
    path: Paths, options: ReadOptions, memory: int | None, client: Any
) -> tuple[Any, Any, list[str]]:
    dataset = read_dataset(path, options, memory, client)
    return dataset.X, dataset.y, dataset.notes(with_expected=False)
