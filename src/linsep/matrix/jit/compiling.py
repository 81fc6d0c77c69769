"""The decorators that compile every kernel, and the cache that keeps the machine code.

Kernels never allocate: callers pass in results and scratch space. That lets them run without
Numba's reference counting, whose atomic updates would cost more than a short row's arithmetic.
"""

import contextlib
import functools
import hashlib
import pickle
import uuid
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps
from numba.extending import overload

from linsep import progress

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INLINE_OPTIONS = {**_OPTIONS, "forceinline": True, "fastmath": False, "no_cpython_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile `function` on first use. It releases the GIL and keeps the order of its sums."""
    return _cached(function, _OPTIONS)


def reassociating_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, which lets the compiler vectorise them."""
    return _cached(function, {**_OPTIONS, "fastmath": {"reassoc", "contract"}})


def _cached(function: Function, options: dict[str, Any]) -> Function:
    dispatcher = numba.njit(**options)(function)
    # Numba raises this when no folder is writable; the kernel then compiles in each process.
    with contextlib.suppress(RuntimeError):
        dispatcher._cache = _KernelCache(function)
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """Compile `function` into the kernels that call it. Python cannot call it."""
    return cast(Function, numba.njit(**_INLINE_OPTIONS)(function))


def specialise(generic: Callable[..., Any]) -> Callable[[Function], Function]:
    """Register a function that picks the body of `generic` from its arguments' Numba types."""
    return overload(generic, jit_options=_INLINE_OPTIONS, strict=False)


@functools.cache
def _sources_digest() -> str:
    """A fingerprint of every file that contributes code to a kernel."""
    digest = hashlib.sha256(numba.__version__.encode())
    for path in sorted(Path(__file__).parents[2].rglob("*.py")):
        source = path.read_bytes()
        if b"jit.compiling import" in source or b"import numba" in source:
            digest.update(source)
    return digest.hexdigest()[:12]


class _KernelCache(FunctionCache):
    """Numba's cache, invalidated by a change to any kernel and not only to this one's file."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _CacheFiles(
            Path(self.cache_path), f"{function.__module__}.{function.__name__}"
        )

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it can compile, which takes a fifth of a second."""
        return self._load_overload(signature, context)


def _sealed(payload: bytes) -> bytes:
    return zlib.crc32(payload).to_bytes(4) + payload


class _CacheFiles:
    """One file for each signature. Numba's shared index loses entries to parallel processes."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder = folder
        self._name = name

    def _path(self, key: object) -> Path:
        signature = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        return self._folder / f"{self._name}.{_sources_digest()}.{signature}.nbc"

    def load(self, key: object) -> object:
        """Damaged machine code could crash the process, so it is checked before it is used."""
        with contextlib.suppress(OSError):
            content = self._path(key).read_bytes()
            if content == _sealed(payload := content[4:]):
                return pickle.loads(payload)
        progress.report_compiling()
        return None

    def save(self, key: object, compiled: object) -> None:
        partial = self._folder / f"{uuid.uuid4().hex}.tmp"
        # A full disk costs a later compile, and must not cost this fit.
        with contextlib.suppress(OSError):
            try:
                partial.write_bytes(_sealed(dumps(compiled)))
                partial.replace(self._path(key))
            finally:
                partial.unlink(missing_ok=True)
            for path in self._folder.glob("linsep.*.nbc"):
                if _sources_digest() not in path.name:
                    path.unlink(missing_ok=True)
