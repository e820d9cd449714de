"""Kernels: functions that numba compiles, and that run without the GIL.

A kernel takes numbers, arrays and tuples of them, and returns only numbers. It may use kernels and
constants of any file. Mixing uint64 with int64 silently yields a float: convert first.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from randtest.core.jit.calls import Kernel
from randtest.core.jit.vectors import popcount, prefetch
from randtest.core.jit.waiting import StillCompilingError, clock, on_first_compile, patient_until

__all__ = [
    "StillCompilingError",
    "clock",
    "kernel",
    "on_first_compile",
    "patient_until",
    "popcount",
    "prefetch",
]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    return cast(Function, Kernel(function))
