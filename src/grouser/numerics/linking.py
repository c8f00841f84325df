"""Linking each kernel so that it runs its own machine code, whatever else the process has compiled or loaded.

A routine is optimised inside every kernel that calls it. The copies can round differently, because the optimiser
may fuse a multiplication with an addition or reorder a `tally`. Numba gives all copies one weak symbol, so that calls
go to whichever the process has already. A run that compiles would then differ in its last bits from a run that loads
the cache. Here each kernel's copies are private to it.

Numba would also make machine code of each routine by itself, which nothing runs. That is left out, to compile sooner.
"""

import ctypes
import dis
import itertools
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from llvmlite import ir
from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

_stub_numbers = itertools.count()


class _SelfContainedLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        super()._optimize_final_module()
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.internal


class KernelCompiler(Compiler):  # type: ignore[misc]
    """Numba's usual pipeline, with a library that shares no routine with other kernels."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _SelfContainedLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _RoutineLibrary(JITCodeLibrary):  # type: ignore[misc]
    """The code of a routine, which becomes machine code only as part of a kernel."""

    @property
    def codegen(self) -> Any:
        """Numba uses this to tell the machine code of its Python environment, which no routine needs."""
        return SimpleNamespace(set_env=lambda name, environment: None)

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _LooplessLibrary(_RoutineLibrary):
    """The code of a routine that is left for its callers to optimise.

    One with a loop is not: a loop over a link's four probes would be unrolled there before it is vectorised.
    """

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass


class RoutineCompiler(Compiler):  # type: ignore[misc]
    """Numba's usual pipeline, for a function that only compiled code calls."""

    def compile_extra(self, function: Any) -> Any:
        has_loop = any("BACKWARD" in instruction.opname for instruction in dis.get_instructions(function))
        library = _RoutineLibrary if has_loop else _LooplessLibrary
        self.state.library = library(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class Stub:
    """An address that stands for a kernel before that is compiled. A call to it goes on to `target`."""

    def __init__(self, parameters: Sequence[Any]) -> None:
        self.target = ctypes.c_int64()
        word, name = ir.IntType(64), f"grouser_stub_{next(_stub_numbers)}"
        kind = ir.FunctionType(ir.VoidType(), [ir.DoubleType() if p is float else word for p in parameters])
        with global_compiler_lock:
            self._library = cpu_target.target_context.codegen().create_library(name)
            module = self._library.create_ir_module(name)
            function = ir.Function(module, kind, name)
            builder = ir.IRBuilder(function.append_basic_block())
            slot = builder.inttoptr(word(ctypes.addressof(self.target)), kind.as_pointer().as_pointer())
            builder.call(builder.load(slot), function.args, tail=True)
            builder.ret_void()
            self._library.add_ir_module(module)
            self._library.finalize()
            self.address = int(self._library.get_pointer_to_function(name))
