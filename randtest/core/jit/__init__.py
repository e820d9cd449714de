"""Kernels: functions that numba compiles, and that run without the GIL.

A kernel takes numbers, arrays and tuples of them, and returns only numbers. It may use kernels and
constants of any file. Mixing uint64 with int64 silently yields a float: convert first.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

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
    "unsigned",
]

Function = TypeVar("Function", bound=Callable[..., Any])
# An index of this type is not checked for a sign, which would keep its loop from vectorising.
unsigned = cast(Callable[[Any], int], np.uint64)


def kernel(function: Function) -> Function:
    return cast(Function, Kernel(function))
