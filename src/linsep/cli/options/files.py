"""The options that say how files are read, and which of their rows and labels count."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from linsep.cli.options.common import choice, given, option, split_names
from linsep.cli.options.features import FeatureOptions
from linsep.io.formats.registry import FORMAT_NAMES

if TYPE_CHECKING:
    from linsep.io.datasets import Dataset
    from linsep.io.options import ReadOptions
    from linsep.model.linear import Classifier


_BATCH_BYTES = 4 << 20


@dataclass(frozen=True)
class FileOptions:
    """How any file is read."""

    label: Annotated[
        str | None,
        option(
            "Data",
            "The label column. By default the one called label, class, target or y, else the last.",
            metavar="NAME|first|last",
        ),
    ] = None
    format: Annotated[
        str | None,
        choice("Data", "By default it is recognised.", FORMAT_NAMES),
    ] = None
    encoding: Annotated[
        str | None, option("Data", "The text encoding, if not UTF-8.", metavar="NAME")
    ] = None
    header: Annotated[
        bool | None,
        option("Data", "Whether a table's first row holds names.", "--header/--no-header"),
    ] = None
    separator: Annotated[
        str | None,
        option("Data", "What stands between a table's columns.", metavar="CHAR|tab|space"),
    ] = None
    decimal: Annotated[str | None, option("Data", "The decimal mark.", metavar=".|,")] = None

    sheet: Annotated[str | None, option("Data", "The sheet of a workbook.", metavar="NAME")] = None
    values: Annotated[
        str | None,
        option("Data", "In events, what stands between a name and its value.", metavar=":|="),
    ] = None

    def paths(self, data: str | list[str] | None) -> list[Any]:
        """Every file that reading `data` opens."""
        from linsep.io.formats import idx, numpy_arrays
        from linsep.io.paths import expand, files_under

        names = [] if data is None else [name for name, _ in expand(data)]
        texts = (each for name in names if Path(name).is_dir() for each in files_under(Path(name)))
        labels = (
            find(name) for name in names for find in (idx.labels_path, numpy_arrays.labels_path)
        )
        is_labels_file = self.label is not None and Path(self.label).is_file()
        return [*names, *texts, *labels, self.label if is_labels_file else None]

    def batches_like(self, model: "Classifier", memory: str | None, **extra: Any) -> "ReadOptions":
        from linsep.io.resources import batch_size_for, size_in_bytes

        size = min(batch_size_for(size_in_bytes(memory)), _BATCH_BYTES)
        return self.request_like(model, batch_size=size, **extra)

    def for_second_file(self, training: "Dataset") -> "FileOptions":
        is_labels_file = (
            training.source.format in ("idx", "numpy") and Path(self.label or "").is_file()
        )
        return dataclasses.replace(self, label=None) if is_labels_file else self

    def request_like(self, model: "Classifier", **extra: Any) -> "ReadOptions":
        from linsep.io.options import ReadOptions
        from linsep.io.template import Template

        template = Template.of(model)
        return ReadOptions(like=template, **given(self), **extra)

    def read_test(self, path: str, training: "Dataset", features: FeatureOptions) -> "Dataset":
        """Read a file as the training file was read. Done before a fit, a bad one costs no time."""
        import numpy as np

        from linsep import alerts
        from linsep.encoding.encoder import outline_of
        from linsep.encoding.features import Features
        from linsep.encoding.sentences.encoding import SentenceEncoding
        from linsep.io.datasets import read_dataset
        from linsep.io.options import ReadOptions
        from linsep.io.template import Template

        if training.source.has_sentences:
            outline = Features(SentenceEncoding((), 0), {})
        else:
            with training.naming_lines(), alerts.collecting():
                outline = outline_of(features.encoder(), training.X)
        options = given(self.for_second_file(training))
        labels = training.y
        if training.source.label_separator or training.source.has_sentences:
            labels = list({label for row in labels for label in row})
        template = Template(outline, np.unique(np.asarray(labels)), training.source)
        return read_dataset(path, ReadOptions(like=template, is_second_file=True, **options))


@dataclass(frozen=True)
class TrainingDataOptions:
    rows: Annotated[
        int | None, option("Data", "Use only the first N training rows.", metavar="N")
    ] = None
    positive: Annotated[
        str | None, option("Data", "This label against all the rest.", metavar="LABEL")
    ] = None
    classes: Annotated[
        list[str] | None, option("Data", "Use only the rows of these labels.", metavar="A,B")
    ] = None
    label_separator: Annotated[
        str | None, option("Data", "What stands between the labels in one cell.", metavar="TEXT")
    ] = None
    label_case: Annotated[
        Literal["merge", "keep"] | None, option("Data", "For labels such as Yes and yes.")
    ] = None

    def read(
        self,
        path: str | list[str],
        files: FileOptions,
        features: FeatureOptions,
        memory: int | None = None,
        client: Any = None,
        takes_sentences: bool = False,
    ) -> "Dataset":
        from linsep.io.datasets import read_dataset
        from linsep.io.options import ReadOptions

        # Numbers that are to be binarized must be read as such, however they are spelled.
        categorical = split_names(features.categorical) if features.binarize is None else []
        names = [*categorical, *split_names(features.text), *split_names(features.ignore)]
        verbatim = "all" if categorical == ["all"] else names
        own: dict[str, Any] = given(self) | {"classes": split_names(self.classes) or None}
        request = ReadOptions(verbatim=verbatim, **given(files), **own)
        dataset = read_dataset(path, request, memory, client)
        if dataset.source.has_sentences and not takes_sentences:
            raise ValueError(
                f"{dataset.name} has sentences, but this command takes rows. --format table reads "
                "its lines as such."
            )
        return dataset


@dataclass(frozen=True)
class RowOptions:
    weight: Annotated[
        str | None, option("Rows", "Weigh the rows by this, in fits and scores.", metavar="COLUMN")
    ] = None
    group: Annotated[
        str | None,
        option(
            "Rows",
            "Rows that share this stay together in splits, or compete in a choice.",
            metavar="COLUMN",
        ),
    ] = None

    def left_out_of(self, features: FeatureOptions) -> FeatureOptions:
        names = [*split_names(features.ignore), *filter(None, [self.weight, self.group])]
        quoted = ['"{}"'.format(name.replace('"', '""')) for name in dict.fromkeys(names)]
        return dataclasses.replace(features, ignore=quoted or None)
