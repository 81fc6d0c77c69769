"""The two options that say where data may lie: a size of memory, and a Dask scheduler."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

from linsep.checks import bad_value
from linsep.messages import Message

_SIZE = re.compile(r"\s*(\d+(?:\.\d*)?|\.\d+)\s*(?:([kmgt])(i?)b?|b)\s*", re.IGNORECASE)
_CONNECT_SECONDS = 10
_SMALLEST_BATCH, _LARGEST_BATCH = 1 << 20, 16 << 20  # bytes
_BATCHES_IN_MEMORY = 64  # parsing a batch takes many times its size


def check_placing(memory: object, scheduler: object) -> None:
    if memory is not None and scheduler is not None:
        raise ValueError(
            Message("`memory` cannot go with `scheduler`, whose workers have their own limits.")
        )


def size_in_bytes(memory: int | str | None) -> int | None:
    if memory is None or (isinstance(memory, Integral) and memory > 0 and memory is not True):
        return None if memory is None else int(memory)
    if not (match := _SIZE.fullmatch(str(memory))) or not float(match[1]):
        raise bad_value("memory", "a size with its unit, such as 500MB or 2GiB", memory)
    power = " kmgt".index((match[2] or " ").lower())
    return max(1, int(float(match[1]) * (1024 if match[3] else 1000) ** power))


def batch_size_for(memory: int | None) -> int:
    size = _LARGEST_BATCH if memory is None else memory // _BATCHES_IN_MEMORY
    return min(max(size, _SMALLEST_BATCH), _LARGEST_BATCH)


def client_for(scheduler: Any) -> Any:
    """A Dask client as it is, or one that connects to this address and to nothing else."""
    if not isinstance(scheduler, str):
        return scheduler
    if not re.search(r":\d+/?$", scheduler):
        raise bad_value("scheduler", "an address, such as tcp://host:8786", scheduler)
    try:
        from distributed import Client
    except ImportError:
        raise ImportError("A scheduler needs Dask. Install linsep with its [dask] extra.") from None
    try:
        return Client(
            scheduler, timeout=_CONNECT_SECONDS, set_as_default=False, direct_to_workers=False
        )
    except OSError:
        raise OSError(
            f"No Dask scheduler answered at {scheduler} within {_CONNECT_SECONDS} s."
        ) from None


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """`client_for`, closed at the end. Work that the cluster gives up on is an `OSError`."""
    if address is None:
        yield None
        return
    client = client_for(address)
    from distributed import CancelledError, KilledWorker

    try:
        yield client
    except KilledWorker:
        raise OSError(
            "Workers keep dying on this job. Is a file too large for their memory?"
        ) from None
    except CancelledError:
        raise OSError(f"The scheduler at {address} was lost, or cancelled the job.") from None
    finally:
        client.close()
