"""Has the workers of a Dask cluster read the files."""

import copy
from pathlib import Path
from typing import Any, NamedTuple

from linsep import progress
from linsep.files import settling
from linsep.files.batches import for_later_file, read_batches, read_file
from linsep.files.request import Batch, Request
from linsep.matrix.blocks.cluster import ClusterBlocks, worker_threads
from linsep.matrix.blocks.memory import Blocks
from linsep.matrix.blocks.threads import split_evenly


class _File(NamedTuple):
    batches: list[Batch]
    request: Request


def read_on_workers(paths: list[str], request: Request, client: Any) -> Blocks[Batch]:
    if request.rows is not None:
        raise ValueError(
            "rows must be left out with a scheduler, whose workers read all files at once."
        )
    if strays := [path for path in paths if not Path(path).is_file()]:
        raise ValueError(
            f"Workers read files that they share with you, but {strays[0]} is not one."
        )
    next(read_batches(paths, request))  # for the columns
    request.start_again(request.as_text, keeps_source=True)
    threads = worker_threads(client)
    places = split_evenly(len(paths), len(threads))
    if len(places) < len(threads):
        request.note(
            f"Only {len(places):,} of the cluster's {len(threads):,} threads have work, as each "
            "file goes to one. More files would be quicker."
        )
    progress.report("Reading", None, "on the workers")
    futures, later = [], for_later_file(request)
    for share, worker in zip(places, threads, strict=False):
        own = [str(Path(paths[at]).absolute()) for at in share]
        placement = {"workers": [worker], "allow_other_workers": True}
        futures += client.map(_read_whole, own, request=later, pure=False, **placement)
    files: Blocks[_File] = ClusterBlocks.of(client, futures, [*places])
    for notes, skipped in files.gather(lambda file: (file.request.notes, file.request.skipped)):
        request.skipped.update(skipped)
        for note in notes:
            request.note(note)
    return files.flat_map(lambda file: file.batches)


def _read_whole(path: str, request: Request) -> _File:
    own = copy.deepcopy(request)
    batches = read_file(path, own, may_be_empty=True)
    return _File([settling.refuse_many_classes(each, own) for each in batches], own)
