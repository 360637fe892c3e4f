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
_RUNTIME = "numba_", "NRT_", "Py"  # how the names of numba's and Python's C functions begin


@functools.cache
def dispatcher_of(function: Callable[..., Any]) -> Any:
    """Return a kernel in the form in which another calls it."""
    flags: dict[str, Any] = _FLAGS | {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(**flags)(function)


def machine_code(function: Callable[..., Any], layout: Layout) -> bytes:
    """Compile a C function that puts the arguments together from their words, and calls."""
    _explain_the_wait()
    scope = {"function": numba.njit(inline="always")(function), "carray": _carray}
    parameters: dict[str, Any] = {}
    call = f"function{_expression(layout, parameters, scope)}"
    entry = eval(f"lambda {', '.join(parameters)}: {call}", scope)
    result = function.__annotations__["return"]
    signature = (numba.typeof(result()) if result else numba.void)(*parameters.values())
    compiled = numba.cfunc(signature, **_FLAGS)(entry)
    module = llvm.parse_assembly(compiled.inspect_llvm())
    module.get_function(compiled.native_name).name = machine.ENTRY
    module.link_in(_traps(module))
    return machine.assemble(module)


def _traps(module: llvm.ModuleRef) -> llvm.ModuleRef:
    """Stand in for the functions that would report an exception, since numba will not be there."""
    missing = [f.name for f in module.functions if f.is_declaration and f.name.startswith(_RUNTIME)]
    traps = [f"define void @{name}() {{ call void @llvm.trap() unreachable }}" for name in missing]
    result = llvm.parse_assembly("\n".join(["declare void @llvm.trap()", *traps]))
    result.triple, result.data_layout = module.triple, module.data_layout
    return result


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
