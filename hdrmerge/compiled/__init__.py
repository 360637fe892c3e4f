"""Per-pixel loops: compiled by numba once, and from then on loaded without it.

Starting numba takes longer than merging a small bracket, so its own cache would not do. A kernel
is kept as the machine code of a C function, and called through ctypes, which releases the GIL.
"""

import ctypes
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

from hdrmerge.compiled import cache, machine
from hdrmerge.compiled.arguments import C_TYPES, Layout, Word, flatten

Function = TypeVar("Function", bound=Callable[..., Any])

_LOADING = threading.Lock()


def kernel(function: Function) -> Function:
    """Compile `function` when it is first called.

    It takes ints, floats, C-contiguous arrays and tuples of those. It neither allocates nor raises,
    and its annotation says whether it returns an int, a float or None.
    Only its own file is watched for changes, so it uses no kernel or constant from another.
    """
    return cast(Function, _Kernel(function))


class _Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._version = function, cache.version_of(function)
        self._loaded: dict[Layout, Callable[..., Any]] = {}

    def __call__(self, *arguments: Any) -> Any:
        words: list[Word] = []
        layout = flatten(arguments, words)
        if layout not in self._loaded:
            with _LOADING:
                self._loaded[layout] = self._loaded.get(layout) or self._load(layout, words)
        return self._loaded[layout](*words)

    @property
    def _numba_type_(self) -> Any:
        """numba asks for this where another kernel calls this one."""
        from hdrmerge.compiled import compiler

        return compiler.dispatcher_of(self._function)._numba_type_

    def _load(self, layout: Layout, words: list[Word]) -> Callable[..., Any]:
        name = cache.name_of(self._function, self._version, layout)
        if (code := cache.read(name)) is None:
            from hdrmerge.compiled import compiler

            code = compiler.machine_code(self._function, layout)
            cache.write(name, code)
        result = C_TYPES.get(self._function.__annotations__["return"])
        prototype = ctypes.CFUNCTYPE(result, *(C_TYPES[type(word)] for word in words))
        return prototype(machine.load(code))
