"""Arrays of any library that follows the array API standard, such as CuPy and PyTorch, kept on their own device.

The solvers use the standard's functions. Here are the few steps that it lacks, or that NumPy has a faster way for.
Types are named as NumPy names them throughout.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from eigenlens.errors import InputError
from eigenlens.frames import Array


def is_foreign(array: object) -> bool:
    """Say whether an array is worked on by another library than NumPy. Those that can't be written to are not."""
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack__"):
        return False
    from array_api_compat import is_array_api_obj, is_writeable_array

    return is_array_api_obj(array) and is_writeable_array(array)


def namespace(array: object) -> Any:
    """Return the library that works on an array, or on the pieces of a stack."""
    if not is_foreign(array):
        return np
    from array_api_compat import array_namespace

    return array_namespace(array)


def admitted(array: Any) -> Array:
    """Return a user's foreign array as the solvers need it, or refuse it."""
    xp = namespace(array)
    if array.ndim < 2 or not size(array) or not xp.isdtype(array.dtype, ("bool", "integral", "real floating")):
        raise InputError(f"samples must be real numbers on two axes or more, not {array.dtype} of {tuple(array.shape)}")
    if "float64" not in xp.__array_namespace_info__().dtypes(device=array.device):
        raise InputError(f"the device {array.device} has no float64, which the solvers need; move the array to the CPU")
    return array.detach() if hasattr(array, "detach") else array  # PyTorch would record every step for a gradient


def size(array: Any) -> int:
    """Return the count of an array's numbers."""
    return math.prod(array.shape)


def type_of(array: Any) -> np.dtype[Any]:
    """Return an array's type. The few that NumPy lacks are short floats."""
    name = str(array.dtype).rpartition(".")[2] if is_foreign(array) else None
    return array.dtype if name is None else np.dtype(name if name in np.sctypeDict else np.float32)


def moved(array: Any, to: Any = None) -> Array:
    """Return an array in the library and on the device of `to`, or else in NumPy."""
    if namespace(array) is namespace(to) and (not is_foreign(to) or array.device == to.device):
        return array
    host = np.from_dlpack(array, device="cpu") if is_foreign(array) else array
    return namespace(to).asarray(np.array(host), device=to.device) if is_foreign(to) else host


def zeros(shape: tuple[int, ...], like: Any, dtype: DTypeLike = np.float64) -> Array:
    """Return zeros on the device of `like`."""
    xp = namespace(like)
    return xp.zeros(shape, dtype=getattr(xp, np.dtype(dtype).name), device=like.device if is_foreign(like) else None)


def cast(array: Array, dtype: DTypeLike = np.float64) -> Array:
    """Return an array in a type, laid out for fast products. It is copied only if need be."""
    if isinstance(array, np.ndarray):
        return np.ascontiguousarray(array, dtype)
    xp = namespace(array)
    return xp.astype(array, getattr(xp, np.dtype(dtype).name), copy=False)


def difference(array: Array, other: Array, dtype: DTypeLike = np.float64) -> Array:
    """Return ``cast(array - other, dtype)``, worked out in a type that holds `array` exactly."""
    exact = np.result_type(type_of(array), dtype)
    if isinstance(array, np.ndarray):  # in one pass, not three
        return np.subtract(array, cast(other, exact), out=np.empty(array.shape, dtype))
    return cast(cast(array, exact) - cast(other, exact), dtype)


def squares(array: Array, axis: int) -> Array:
    """Return the sum of squares along an axis."""
    if isinstance(array, np.ndarray):  # its vecdot is slow on any axis but the last
        return np.einsum("n...,n...->...", *[np.moveaxis(array, axis, 0)] * 2)
    return namespace(array).sum(array * array, axis=axis)


def reshaped(array: Array, *shape: int) -> Array:
    """Return an array in another shape."""
    return namespace(array).reshape(array, shape)
