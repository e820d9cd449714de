"""The types of a call's arguments, as text: `uint8[::1] int64 (uint32[:,::1] float64)`."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

LARGEST_INT = 2**63 - 1


def types_of(values: Sequence[Any]) -> tuple[Any, ...]:
    """Equal for calls that have one signature, and quick, since every call needs it."""
    return tuple(
        [
            (it.dtype, it.ndim, it.flags.c_contiguous)
            if (kind := type(it)) is np.ndarray
            else (np.uint64 if it > LARGEST_INT else int)
            if kind is int
            else (tuple, types_of(it))
            if isinstance(it, tuple)
            else (it.dtype, it.ndim, it.flags.c_contiguous)
            if isinstance(it, np.ndarray)
            else kind
            for it in values
        ]
    )


def signature_of(values: Sequence[Any]) -> str:
    return " ".join(map(_spelling, values))


def _spelling(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({signature_of(value)})"
    if isinstance(value, np.ndarray) and value.dtype.isnative and value.ndim:
        last = "::1" if value.flags.c_contiguous else ":"
        return f"{_name(value.dtype)}[{':,' * (value.ndim - 1)}{last}]"
    if type(value) is int:
        return "uint64" if value > LARGEST_INT else "int64"
    if isinstance(value, bool | float | np.generic):
        return _name(np.dtype(type(value)))
    raise TypeError(f"a kernel cannot take {value!r}")


@cache
def _name(dtype: np.dtype[Any]) -> str:
    """A record is spelt as `start=int64,kind=uint8`, with its fields packed."""
    if not dtype.names:
        return dtype.name
    name = ",".join(f"{field}={_name(dtype[field])}" for field in dtype.names)
    if _dtype(name) != dtype:
        raise TypeError(f"a kernel cannot take {dtype}")
    return name


def _dtype(name: str) -> np.dtype[Any]:
    fields: list[Any] = [tuple(field.split("=")) for field in name.split(",")]
    return np.dtype(fields if "=" in name else name)


def numba_types(signature: str) -> tuple[Any, ...]:
    return tuple(_read(iter(re.findall(r"[()]|[^ ()]+", signature))))


def _read(words: Iterator[str]) -> Iterator[Any]:
    import numba

    for word in words:
        if word == ")":
            return
        if word == "(":
            yield numba.types.BaseTuple.from_types(list(_read(words)))
            continue
        name, _, axes = word.partition("[")
        kind = numba.from_dtype(_dtype(name))
        layout = "C" if axes.endswith("1]") else "A"
        yield numba.types.Array(kind, axes.count(",") + 1, layout) if axes else kind
