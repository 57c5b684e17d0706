"""Two more ways to compile, for loops that spend only nanoseconds on a sample."""

from pathlib import Path

import numba

from eigenlens.jit import _OPTIONS, _PACKAGE, F, _fingerprint


def plain_kernel(function: F) -> F:
    """Compile a `kernel` that makes no array, which spares it all counting of references."""
    configured = numba.config.CACHE_DIR
    root = Path(configured) if configured else _PACKAGE / "__pycache__"
    numba.config.CACHE_DIR = str(root / f"kernels-{_fingerprint(Path(function.__code__.co_filename)):08x}")
    try:
        return numba.njit(cache=True, no_cfunc_wrapper=True, _nrt=False, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = configured


def inlined(function: F) -> F:
    """Compile a `helper` into each of its callers, so that its arrays need not be handed over."""
    return numba.extending.register_jitable(_nrt=False, forceinline=True, **_OPTIONS)(function)
