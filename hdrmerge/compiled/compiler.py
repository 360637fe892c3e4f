"""From a kernel to machine code. The only importer of numba."""

import functools
import logging
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import binding as llvm
from numba.extending import intrinsic
from numba.np.arrayobj import np_cfarray

from hdrmerge.compiled import machine
from hdrmerge.compiled.arguments import Array, Group, Layout

_FLAGS: dict[str, Any] = {
    "error_model": "numpy",
    "forceinline": True,  # A call between kernels would cost more than a pixel's arithmetic.
    # Every fast-math freedom except the assumption that NaN and infinity do not occur.
    "fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"},
    "_nrt": False,  # Kernels allocate nothing, and so need not count references to their arrays.
}
_RUNTIME = "numba_", "NRT_"  # how the names of numba's own C functions begin


@functools.cache
def type_of(function: Callable[..., Any]) -> Any:
    return numba.typeof(_dispatcher(function))


def machine_code(function: Callable[..., Any], layout: Layout) -> tuple[bytes, bool]:
    """Compile a C function that puts the arguments together from their words, and calls.

    Also return whether it runs without numba in the process, as code that cannot raise does.
    """
    _explain_the_wait()
    scope = {"function": _dispatcher(function), "carray": _carray}
    parameters: dict[str, Any] = {}
    call = f"function(*{_expression(layout, parameters, scope)})"
    entry = eval(f"lambda {', '.join(parameters)}: {call}", scope)
    result = function.__annotations__["return"]
    signature = (numba.typeof(result()) if result else numba.void)(*parameters.values())
    compiled = numba.cfunc(signature, **_FLAGS)(entry)
    module = llvm.parse_assembly(compiled.inspect_llvm())
    module.get_function(compiled.native_name).name = machine.ENTRY
    needs = [each.name for each in module.functions if each.is_declaration]
    return machine.assemble(module), not any(name.startswith(_RUNTIME) for name in needs)


@functools.cache
def _dispatcher(function: Callable[..., Any]) -> Any:
    return numba.njit(**_FLAGS | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True})(function)


@intrinsic
def _carray(_: Any, address: Any, shape: Any) -> Any:
    """`numba.carray`, which itself compiles only where references are counted."""
    return numba.types.Array(address.dtype, len(shape), "C")(address, shape), np_cfarray


def _expression(layout: Layout, parameters: dict[str, Any], scope: dict[str, Any]) -> str:
    """Return the Python that undoes `flatten`, adding the parameters and the names that it uses."""

    def word(kind: Any) -> str:
        parameters[name := f"word{len(parameters)}"] = kind
        return name

    if isinstance(layout, Array):
        address = word(numba.types.CPointer(numba.from_dtype(layout.dtype)))
        return f"carray({address}, ({', '.join(word(numba.int64) for _ in range(layout.ndim))},))"
    if isinstance(layout, Group):
        scope[name := layout.kind.__name__] = layout.kind
        items = ", ".join(_expression(item, parameters, scope) for item in layout.items)
        return f"{name if layout.fields else ''}({items},)"
    return word(numba.typeof(layout()))


@functools.cache
def _explain_the_wait() -> None:
    logging.getLogger("hdrmerge").info(
        "Compiling for this processor. This happens once; later runs start at once."
    )
