"""Compiles kernels with numba.

The cache is keyed by all that a kernel depends on, so it may use kernels and constants of any file.
Mixing uint64 with int64 silently yields a float: convert first.
"""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import caching, cgutils, event
from numba.core.runtime import rtsys
from numba.extending import intrinsic

from randtest.core.dependencies import digest

Function = TypeVar("Function", bound=Callable[..., Any])
_stops: list[Callable[[], bool]] = []
_announcements: list[Callable[[], None]] = []


class StillCompilingError(Exception):
    """Every test was stopped while a kernel was being compiled. The compiler goes on."""


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL, cached on disk where a folder is writable."""
    return _compiled(function, _Cache)


def plain_kernel(function: Function) -> Function:
    """A kernel of only loops, arithmetic and new arrays. It loads without numba's whole library."""
    return _compiled(function, _PlainCache)


def _compiled(function: Function, cache: type["_Cache"]) -> Function:
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    if not numba.config.DISABLE_JIT:
        with suppress(RuntimeError):  # a read-only install and home: compile in every process
            compiled._cache = cache(compiled)
        compiled._compile_for_args = partial(_compile_aside, compiled._compile_for_args)
    return cast(Function, compiled)


@contextmanager
def patient_until(stopped: Callable[[], bool]) -> Iterator[None]:
    """Once all who wait so are stopped, a wait for the compiler raises StillCompilingError."""
    _stops.append(stopped)
    try:
        yield
    finally:
        _stops.remove(stopped)


def on_first_compile(announce: Callable[[], None]) -> None:
    """Call `announce` once, when a kernel is not in the cache and has to be compiled."""
    _announcements[:] = [announce]


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """numba raises if a file is damaged or cannot be written, though compiling would do."""

    def __init__(self, compiled: Any) -> None:
        super().__init__(compiled.py_func)
        self._compiled = compiled

    def _load(self, signature: Any, context: Any) -> Any:
        return super().load_overload(signature, context)

    def load_overload(self, *key: Any) -> Any:
        # numba's own stamp covers only the kernel's file. A load comes before every save, and by
        # then the helpers that stand below the kernel exist.
        self._cache_file._source_stamp = digest(self._compiled)
        try:
            return self._load(*key)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *entry: Any) -> None:
        try:
            super().save_overload(*entry)
        except Exception:
            # The index is written first, and may now name a file of an older kernel.
            with suppress(OSError):
                self.flush()


class _PlainCache(_Cache):
    """numba would first import all that it can compile, and SciPy, which is slow."""

    def _load(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return self._load_overload(signature, context)


class _Compilations(event.Listener):  # type: ignore[misc]
    under_way = 0

    def on_start(self, _event: object) -> None:
        self.under_way += 1
        while _announcements:
            _announcements.pop()()

    def on_end(self, _event: object) -> None:
        self.under_way -= 1


_compilations = _Compilations()
event.register("numba:compile", _compilations)


def _compile_aside(load_or_compile: Callable[..., Any], *arguments: Any) -> Any:
    """The compiler cannot be interrupted, so it gets a thread that need not be waited for."""
    outcome: Future[Any] = Future()

    def work() -> None:
        try:
            outcome.set_result(load_or_compile(*arguments))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=work, name="randtest-compiler").start()
    while not wait([outcome], 0.1).done:
        if _compilations.under_way and _stops and all(stopped() for stopped in _stops[:]):
            raise StillCompilingError
    return outcome.result()


def _popcount(_typing_context: Any, word: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.ctpop(arguments[0]), ir.IntType(64))

    # A narrow word keeps its width, so that many fit one vector.
    return numba.int64(word if word in numba.types.unsigned_domain else numba.uint64), generate


# The number of one bits in an unsigned word, as an int64. Only kernels can call it.
popcount: Callable[[Any], int] = intrinsic(_popcount)


def _prefetch(_typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        flags = [cgutils.int32_t(flag) for flag in (1, 3, 1)]  # to write, to keep, as data
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *flags)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *flags])

    return numba.void(array, numba.int64), generate


# Starts to load array.flat[index] into the cache, so that misses overlap. It never faults.
prefetch: Callable[[Any, Any], None] = intrinsic(_prefetch)


def _zero_bytes(_typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        vector = ir.VectorType(ir.IntType(8), 64)
        address = builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())
        zeros = builder.icmp_unsigned("==", builder.load(address, align=1), vector(None))
        return builder.bitcast(zeros, ir.IntType(64))

    return numba.uint64(array, numba.int64), generate


# A uint64 whose bit i says that array[index + i] is 0. The array is of bytes, and contiguous;
# all 64 must lie inside it.
zero_bytes: Callable[[Any, Any], Any] = intrinsic(_zero_bytes)
