"""Compiling kernels with Numba.

A `kernel` is an entry point with a C signature. Python and other kernels reach it by its address, so each
one compiles alone and a run compiles only those it uses. `inline` and `routine` mark the functions that
kernels call; from Python they stay plain functions.

A table gets the address of a stub for a kernel that the cache lacks. So a model is built without waiting, and all its
missing kernels can be compiled side by side before Python next calls one.
"""

import ctypes
import functools
import sys
import threading
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.ccallback import CFunc
from numba.extending import register_jitable

from grouser.numerics.checks import IS_CHECKED, raise_failure
from grouser.numerics.compile_jobs import offer
from grouser.numerics.kernel_cache import LeanCache, cached, folder_of, is_missing
from grouser.numerics.linking import KernelCompiler, RoutineCompiler, Stub
from grouser.numerics.lowering import numba_type
from grouser.numerics.structs import Table

F = TypeVar("F", bound=Callable[..., Any])

# Only `contract` (fused multiply-add): full fast-math lets the compiler assume that NaN never occurs, which
# would blind the divergence check. Kernels allocate nothing, so they need no reference counting.
JIT_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "_nrt": False}
ROUTINE_OPTIONS = JIT_OPTIONS | {"no_cfunc_wrapper": True, "pipeline_class": RoutineCompiler}
_USUAL_KERNELS = 20  # of one run
_one_thread = threading.RLock()


def inline(function: F) -> F:
    """Mark a small function that is compiled into its callers, so that their loops can vectorise."""
    return typing.cast(F, register_jitable(forceinline=True, **ROUTINE_OPTIONS)(function))


def routine(function: F) -> F:
    """Mark a function that kernels call."""
    return typing.cast(F, register_jitable(**ROUTINE_OPTIONS)(function))


class Kernel:
    """An entry point whose parameters are structs, integers and floats. It compiles on first use."""

    def __init__(self, function: Callable[..., None]) -> None:
        self._function = function
        hints = typing.get_type_hints(function)
        self.name = function.__name__
        self.parameters = tuple(hint for name, hint in hints.items() if name != "return")
        self.__doc__ = function.__doc__
        self._compiled: Any = None
        self._stub: Stub | None = None

    @property
    def address(self) -> int:
        if not self._compiled:
            _ = self.promised_address
            finish_compiling()
        return int(self._compiled.address)

    @property
    def promised_address(self) -> int:
        """An address for a table. It works from the next call of any kernel from Python."""
        with _one_thread:
            compile_ahead(self)
            if self not in _missing:
                self.load(waits=True)
                return int(self._compiled.address)
            self._stub = self._stub or Stub(self.parameters)
            _promised[self] = None
            return self._stub.address

    def __call__(self, *arguments: Table[Any] | float) -> None:
        words = []
        for argument, parameter in zip(arguments, self.parameters, strict=True):
            given = argument.struct if isinstance(argument, Table) else None
            if given is not (None if parameter is int or parameter is float else parameter):
                kind = (given or type(argument)).__name__
                raise TypeError(f"{self.name} takes a {parameter.__name__} where it was given a {kind}")
            words.append(argument.address if isinstance(argument, Table) else argument)
        if _promised:
            finish_compiling()
        self._from_python(*words)
        if IS_CHECKED:
            raise_failure()

    @functools.cached_property
    def _from_python(self) -> Any:
        c_types = [ctypes.c_double if p is float else ctypes.c_int64 for p in self.parameters]
        return ctypes.CFUNCTYPE(None, *c_types)(self.address)

    @functools.cached_property
    def _folder(self) -> Path | None:
        if numba.config.DISABLE_JIT:
            raise RuntimeError(
                "NUMBA_DISABLE_JIT is set, but Grouser's kernels call each other by address and cannot run as "
                "plain Python; unset it. To debug a kernel, set GROUSER_CHECKED=1."
            )
        return folder_of(self._function)

    def load(self, waits: bool) -> bool:
        """Load or compile the kernel. Unless this `waits`, it gives up if another process is compiling it."""
        self._compiled = self._compiled or cached(self._function, self._compile, self._folder, waits)
        if not self._compiled:
            return False
        if self._stub:
            self._stub.target.value = self._compiled.address
        if _missing.pop(self, None):
            _arrived.add(self)
        _promised.pop(self, None)
        return True

    def _compile(self, function: Callable[..., None], is_cached: bool) -> Any:
        signature = tuple(map(numba_type, self.parameters)), numba.void
        compiled: Any = CFunc(function, signature, {}, dict(JIT_OPTIONS), pipeline_class=KernelCompiler)
        if is_cached:
            compiled._cache = LeanCache(function)
        compiled.compile()
        return compiled


_missing: dict[Kernel, str] = {}  # the kernels that the cache lacks, with the names by which a job finds them
_promised: dict[Kernel, None] = {}  # those of them that tables point at, in order
_arrived: set[Kernel] = set()  # those that were missing


def compile_ahead(*kernels: Kernel) -> None:
    """Have other processes start on those of these kernels that the cache lacks."""
    with _one_thread:
        for each in kernels:
            module = each._function.__module__
            if each._compiled or each in _missing or not each._folder:
                continue
            if getattr(sys.modules.get(module), each.name, None) is each and is_missing(each._folder):
                _missing[each] = f"{module}:{each.name}"
                offer(list(_missing.values()))


def finish_compiling() -> None:
    """Make every promised address work. Rather than wait for a job, this takes a kernel that is needed later."""
    with _one_thread:
        while _promised:
            if not any(each.load(waits=False) for each in _promised | _missing):
                next(iter(_promised)).load(waits=True)


def share_compiled() -> float:
    """Estimate how far compiling is. Kernels are named only as a model is built, so their number is not known."""
    return len(_arrived) / max(len(_arrived) + len(_missing) + 1, _USUAL_KERNELS)


def kernel(function: Callable[..., None]) -> Kernel:
    """Mark an entry point. It must not raise: a fault is reported through the state."""
    return Kernel(function)
