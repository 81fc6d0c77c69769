"""The `.linsep` file: a zip of JSON and plain arrays. Opening one never runs code."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np

from linsep.arrays import Array
from linsep.limits import LARGEST_MODEL
from linsep.model.linear import Model, model_of
from linsep.output import replacing
from linsep.persist import migrations, model_state

FORMAT_VERSION = 3
_MANIFEST = "model.json"
# The zip's comment ends the file, and holds the checksum of every byte before it.
_SEAL, _SEAL_LENGTH = b"sha256:", 7 + 64
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
    *(AttributeError, LookupError, TypeError, ValueError, OverflowError),
)


class _Refusal(Exception):
    """A file that is in order as far as it goes, but that will not be opened."""


def write_model(model: Model, path: str | Path) -> None:
    arrays: dict[str, Array] = {}
    manifest = {
        "format": "linsep",
        "version": FORMAT_VERSION,
        **model_state.describe(model, arrays),
    }
    text = json.dumps(manifest, allow_nan=False, default=_plain)
    with replacing(path) as partial, partial.open("w+b") as file:
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr(_member(_MANIFEST), text)
            for name, array in arrays.items():
                # Deflating the digits of measurements takes long, and gains next to nothing.
                is_dense = array.dtype.kind == "f" and 2 * np.count_nonzero(array) > array.size
                about = _member(f"{name}.npy", is_deflated=not is_dense)
                with archive.open(about, "w", force_zip64=array.nbytes > 2**30) as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)
            archive.comment = bytes(_SEAL_LENGTH)
        seal = _seal(file)
        file.write(seal)


def read_model(path: str | Path, finish: Callable[[Model], Any] = model_of) -> Any:
    """`finish(model)`. What that refuses counts as damage too."""
    with Path(path).open("rb") as file:
        if (start := file.read(2)) != b"PK":
            is_pickle = start[:1] == b"\x80"
            cause = " It looks like a pickle, which could run code." if is_pickle else ""
            raise ValueError(f"{path} is not a linsep model.{cause}")
        try:
            return finish(_open(file))
        except _Refusal as refusal:
            raise ValueError(f"{path} {refusal}") from None
        except _DAMAGE as error:
            raise ValueError(
                f"{path} is damaged or cut short, so it cannot be used ({error})."
            ) from None


def _open(file: IO[bytes]) -> Model:
    with zipfile.ZipFile(file) as archive:
        if (size := sum(member.file_size for member in archive.infolist())) > LARGEST_MODEL:
            raise _Refusal(f"unpacks to {size:,} bytes, and the limit is {LARGEST_MODEL:,}.")
        if _MANIFEST not in archive.namelist():
            raise _Refusal("is not a linsep model, or is damaged.")
        with archive.open(_MANIFEST) as member:
            if member.read(1) != b"{":  # before unpacking what may be gigabytes
                raise ValueError(f"{_MANIFEST} is not a JSON object")
        manifest = json.loads(archive.read(_MANIFEST))
        if manifest.get("format") != "linsep":
            raise _Refusal("is not a linsep model.")
        if manifest["version"] > FORMAT_VERSION:
            raise _Refusal(
                f"has format version {manifest['version']}, from a newer linsep. This one reads up "
                f"to version {FORMAT_VERSION}: upgrade it."
            )
        # A file that was packed again by hand has no seal. Its members still have checksums.
        file.seek(-22, 2)
        end = file.read()
        is_unsealed = end.startswith(b"PK\5\6") and end.endswith(b"\0\0")
        if not is_unsealed and _seal(file) != file.read():
            raise ValueError("its checksum is wrong")

        def array(name: str) -> Array:
            with archive.open(f"{name}.npy") as member:
                values = np.lib.format.read_array(member, allow_pickle=False)
                if member.read(1) or values.dtype.kind not in "if":
                    raise ValueError(f"{name} is not a plain array of numbers")
            return values

        migrations.upgrade(manifest)
        return model_state.rebuild(manifest, array)


def _seal(file: IO[bytes]) -> bytes:
    """The seal that the file should have. It leaves the file at where that starts."""
    digest, left = hashlib.sha256(), file.seek(0, 2) - _SEAL_LENGTH
    file.seek(0)
    while left > 0:
        digest.update(chunk := file.read(min(left, 2**20)))
        left -= len(chunk)
    return _SEAL + digest.hexdigest().encode()


def _member(name: str, is_deflated: bool = True) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name)  # with a fixed date
    member.compress_type = zipfile.ZIP_DEFLATED if is_deflated else zipfile.ZIP_STORED
    member.external_attr = 0o644 << 16
    return member


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray) or hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, set | range):
        return list(value)
    raise ValueError(
        f"The model cannot be saved, as it holds {value!r}. Names and categories must be strings, "
        "numbers, booleans, None or tuples of those."
    )
