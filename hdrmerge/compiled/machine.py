"""Machine code for this processor, made and loaded by LLVM."""

import functools

import llvmlite
from llvmlite import binding as llvm

ENTRY = "entry"  # the name of a kernel's C function

_engines: list[llvm.ExecutionEngine] = []  # They own the memory that kernels run from.


def identity() -> tuple[str, ...]:
    """Return all that decides whether machine code can run here."""
    return llvmlite.__version__, llvm.get_process_triple(), *_processor()


def assemble(module: llvm.ModuleRef) -> bytes:
    return bytes(_target().emit_object(module))


def load(code: bytes) -> int:
    """Return the address of the code's `ENTRY`."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _engines.append(engine)
    return int(engine.get_function_address(ENTRY))


@functools.cache
def _processor() -> tuple[str, str]:
    try:
        return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # On some systems, LLVM knows only the name.
        return llvm.get_host_cpu_name(), ""


def _target() -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(*_processor(), opt=3, jit=True)
