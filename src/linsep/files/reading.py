"""`read`: from a path to X and y, in any format."""

import warnings
from collections.abc import Sequence
from typing import Any

from linsep.files.datasets import describe_skipped, read_dataset
from linsep.files.paths import Paths
from linsep.files.placing import check_placing, client_for, size_in_bytes
from linsep.files.request import Request
from linsep.files.template import Template
from linsep.model.linear import HasModel, classifier_of


def read(
    path: Paths,
    label: str | None = None,
    format: str | None = None,
    like: HasModel | None = None,
    *,
    encoding: str = "utf-8",
    rows: int | None = None,
    positive: object = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    values: str | None = None,
    label_case: str | None = None,
    verbatim: Sequence[str] | str = (),
    memory: int | str | None = None,
    scheduler: Any = None,
) -> tuple[Any, Any]:
    """Read files as `X, y`. Rows that had to be skipped give a warning.

    X is a Polars frame for a table, a NumPy array for IDX or bare numbers, a SciPy array for
    svmlight, and a list for named features. y has the shape (n_rows,). Data past `memory`, or on a
    cluster, comes as two `Parts`.

    Parameters
    ----------
    path : str or list of them
        A file, which may be compressed; "-" for standard input; or a sample, such as "sample:iris".
        Several files, or a pattern such as "logs/*.csv", are read as one.
    label : str, optional
        A column's name, "first" or "last". By default, the one called label, class, target or y,
        else the last.
    format : {"table", "svmlight", "idx", "events", "jsonl"}, optional
        By default it is recognised. Workbooks and Parquet files are tables.
    like : fitted model, optional
        Read the file as that model's training file was read. Without labels, y is None.
    encoding : str, default "utf-8"
    rows : int, optional
        Only the first so many.
    positive : label, optional
        This label against all the others, which become "(rest)".
    header, separator, decimal, sheet : optional
        For a table, where the defaults are wrong or the file is ambiguous.
    values : {":", "="}, optional
        For events: what stands between a feature's name and its value.
    label_case : {"merge", "keep"}, optional
        For labels such as Yes and yes.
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
    model = None if like is None else classifier_of(like)
    template = None if model is None else Template.of(model.features, model.classes, model.source)
    dataset = read_dataset(
        path,
        Request(
            label=label,
            format=format,
            like=template,
            needs_labels=like is None,
            encoding=encoding,
            rows=rows,
            positive=positive,
            header=header,
            separator=separator,
            decimal=decimal,
            sheet=sheet,
            values=values,
            label_case=label_case,
            verbatim=verbatim,
        ),
        size_in_bytes(memory),
        client_for(scheduler),
    )
    lost = {reason: count for reason, count in dataset.skipped.items() if "empty" not in reason}
    for note in [*dataset.notes, *[describe_skipped(dataset.name, lost)] * bool(lost)]:
        warnings.warn(note, stacklevel=2)
    return dataset.X, dataset.y
