"""A kernel's arguments, as the plain numbers that a C function takes."""

import ctypes
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Word: TypeAlias = int | float | np.float32
C_TYPES: dict[Any, Any] = {int: ctypes.c_int64, float: ctypes.c_double, np.float32: ctypes.c_float}


class Array(NamedTuple):
    """Its words are its address and its shape."""

    dtype: np.dtype[Any]
    ndim: int


class Group(NamedTuple):
    """A tuple, named or not. Its words are those of its items."""

    kind: type
    fields: tuple[str, ...]
    items: tuple["Layout", ...]


Layout: TypeAlias = Array | Group | type  # The last is a number's, which is one word.


def flatten(value: Any, words: list[Word]) -> Layout:
    """Append the words of `value`, and return what it takes to put it together again."""
    if isinstance(value, np.ndarray):
        if not value.flags.c_contiguous:
            raise TypeError("A kernel takes only C-contiguous arrays.")
        words += value.ctypes.data, *value.shape
        return Array(value.dtype, value.ndim)
    if isinstance(value, tuple):
        items = tuple(flatten(item, words) for item in value)
        return Group(type(value), getattr(value, "_fields", ()), items)
    words.append(value if type(value) in C_TYPES else value.item())  # numpy's other numbers
    return type(words[-1])
