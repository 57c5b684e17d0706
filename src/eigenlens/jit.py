"""Compiled kernels: cached on disk, free of the GIL, and never stale."""

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from tempfile import TemporaryFile
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.misc.appdirs import AppDirs

from eigenlens.progress import Progress, notify

F = TypeVar("F", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent
_OWN_IMPORT = re.compile(rb"^from eigenlens\.([\w.]+) import", re.MULTILINE)
# Sums may be reordered, so that loops vectorise; NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz"}}


def kernel(function: F) -> F:
    """Compile a function that Python calls."""
    return _cached(function, numba.njit(no_cfunc_wrapper=True, **_OPTIONS)(function))


def plain_kernel(function: F) -> F:
    """Compile a `kernel` that makes no array, which spares it all counting of references."""
    return _cached(function, numba.njit(no_cfunc_wrapper=True, _nrt=False, **_OPTIONS)(function))


def _cached(function: F, compiled: Any) -> F:
    """Give a kernel its cache.

    numba checks only a kernel's own file before it trusts its cache. So the cache goes into a folder named after
    that file and all that it imports, and a change to a helper elsewhere is seen too.
    """
    configured = numba.config.CACHE_DIR
    if root := _cache_root(configured):
        numba.config.CACHE_DIR = str(root / f"kernels-{_fingerprint(Path(function.__code__.co_filename)):08x}")
        try:
            with suppress(RuntimeError):  # which is how numba says that it can write nowhere
                compiled._cache = _OptionalCache(function)
        finally:
            numba.config.CACHE_DIR = configured
    return compiled


def helper(function: F) -> F:
    """Compile a function for kernels to call. It may not make an array, which spares it all counting of references."""
    return numba.extending.register_jitable(_nrt=False, **_OPTIONS)(function)


def inlined(function: F) -> F:
    """Compile a `helper` into each of its callers, for loops so tight that handing over its arrays would show."""
    return numba.extending.register_jitable(_nrt=False, forceinline=True, **_OPTIONS)(function)


def array_helper(function: F) -> F:
    """Compile a `helper` that makes or returns arrays, or calls one that does."""
    return numba.extending.register_jitable(_nrt=True, **_OPTIONS)(function)


class _OptionalCache(FunctionCache):
    """numba's cache, but one that is damaged or on a full disk costs only time."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except (OSError, EOFError, UnpicklingError):
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(OSError, EOFError, UnpicklingError):
            super().save_overload(*arguments)


@cache
def _cache_root(configured: str) -> Path | None:
    """Return the first folder that can be written: NUMBA_CACHE_DIR, the package's own, or the user's cache."""
    usual = [_PACKAGE / "__pycache__", Path(AppDirs("eigenlens", appauthor=False).user_cache_dir)]
    for root in [Path(configured), *usual] if configured else usual:
        with suppress(OSError):
            root.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=root).close()
            return root
    return None


@cache
def _fingerprint(path: Path) -> int:
    source = path.read_bytes()
    imported = [_PACKAGE.joinpath(*name.decode().split(".")).with_suffix(".py") for name in _OWN_IMPORT.findall(source)]
    return zlib.crc32(source + str([_fingerprint(other) for other in imported]).encode())


class _FirstCompilation(event.Listener):
    def __init__(self, progress: Progress) -> None:
        self.progress, self.told = progress, False

    def on_start(self, _: event.Event) -> None:
        if not self.told:
            self.told = True
            notify(self.progress, "compiling kernels; only the first run has to")

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def announcing_compilation(progress: Progress) -> Iterator[None]:
    """Send one notice if a kernel has to be compiled inside the block."""
    with event.install_listener("numba:compile", _FirstCompilation(progress)):
        yield
