"""Compiling kernels with Numba, and keeping them in a cache that is never stale.

A `kernel` is an entry point with a C signature. Python and other kernels reach it by its address, so each
one compiles alone and a run compiles only those it uses. `inline` and `routine` mark the functions that
kernels call; from Python they stay plain functions.
"""

import contextlib
import ctypes
import functools
import hashlib
import logging
import os
import re
import shutil
import sys
import tempfile
import threading
import time
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable

from grouser.numerics.lowering import numba_type
from grouser.numerics.structs import Table

F = TypeVar("F", bound=Callable[..., Any])

log = logging.getLogger("grouser.compiling")

# Only `contract` (fused multiply-add): full fast-math lets the compiler assume that NaN never occurs, which
# would blind the divergence check. Kernels allocate nothing, so they need no reference counting.
JIT_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "_nrt": False}

_SOURCE_ROOT = Path(__file__).parents[2]
_OWN_IMPORT = re.compile(r"^from (grouser[\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
_UNUSED_CACHE_LIFETIME = 30 * 86400.0  # s
_compile_lock = threading.RLock()


def inline(function: F) -> F:
    """Mark a small function that is compiled into its callers, so that their loops can vectorise."""
    return typing.cast(F, register_jitable(forceinline=True, **JIT_OPTIONS)(function))


def routine(function: F) -> F:
    """Mark a function that kernels call."""
    return typing.cast(F, register_jitable(**JIT_OPTIONS)(function))


class Kernel:
    """An entry point whose parameters are structs, integers and floats. It compiles on first use."""

    def __init__(self, function: Callable[..., None]) -> None:
        self._function = function
        hints = typing.get_type_hints(function)
        self._parameters = [hint for name, hint in hints.items() if name != "return"]
        self.__doc__ = function.__doc__

    @property
    def address(self) -> int:
        return int(self._compiled.address)

    def __call__(self, *arguments: Table[Any] | float) -> None:
        self._from_python(*[a.address if isinstance(a, Table) else a for a in arguments])

    @functools.cached_property
    def _from_python(self) -> Any:
        c_types = [ctypes.c_double if p is float else ctypes.c_int64 for p in self._parameters]
        return ctypes.CFUNCTYPE(None, *c_types)(self.address)

    @functools.cached_property
    def _compiled(self) -> Any:
        signature = numba.void(*map(numba_type, self._parameters))
        with _compile_lock:
            folder = _cache_folder(self._function)
            if not any(folder.rglob("*.nbc")):
                log.info("Compiling the kernels, once for this machine: %s", self._function.__name__)
            # Numba reads its cache directory while it decorates, so other users of Numba are not affected.
            previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
            try:
                return numba.cfunc(signature, cache=True, **JIT_OPTIONS)(self._function)
            finally:
                numba.config.CACHE_DIR = previous


def kernel(function: Callable[..., None]) -> Kernel:
    """Mark an entry point. It must not raise: a fault is reported through the state."""
    return Kernel(function)


def _cache_folder(function: Callable[..., None]) -> Path:
    """Numba notices edits to an entry point's own file only, so the folder is named after all it imports."""
    entry = Path(function.__code__.co_filename)
    # Numba compiles anew for each of these too, so an empty folder means exactly that it is about to compile.
    digest = hashlib.sha256(repr((numba.__version__, sys.version, entry, entry.stat().st_mtime)).encode())
    for source in _sources_behind(entry):
        digest.update(source.read_bytes())
    folder = _cache_root() / f"{function.__name__}-{digest.hexdigest()[:16]}"
    folder.mkdir(exist_ok=True)
    with contextlib.suppress(OSError):
        os.utime(folder)
    return folder


def _sources_behind(entry: Path) -> list[Path]:
    sources = [entry]
    for source in sources:  # grows as it is walked
        for module, names in _OWN_IMPORT.findall(source.read_text(encoding="utf-8")):
            stem = _SOURCE_ROOT.joinpath(*module.split("."))
            stems = [stem / name for name in re.findall(r"\w+", names)] if stem.is_dir() else [stem]
            imported = [path.with_suffix(".py") for path in stems]
            sources.extend(path for path in imported if path.is_file() and path not in sources)
    return sources


@functools.cache
def _cache_root() -> Path:
    """The user's cache folder, or a private one that lasts for this process if that cannot be written."""
    user_cache = os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME")
    try:
        chosen = os.environ.get("GROUSER_CACHE") or Path(user_cache or Path.home() / ".cache", "grouser")
        root = Path(chosen, "kernels")
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except (OSError, RuntimeError):
        log.warning("The kernel cache cannot be written; set GROUSER_CACHE to a writable folder.")
        return Path(_temporary_cache().name)
    for folder in root.glob("*-" + "[0-9a-f]" * 16):
        with contextlib.suppress(OSError):  # another process may be pruning too
            if time.time() - folder.stat().st_mtime > _UNUSED_CACHE_LIFETIME:
                shutil.rmtree(folder)
    return root


@functools.cache
def _temporary_cache() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="grouser-")
