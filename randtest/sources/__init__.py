"""Where input comes from."""

import os
import sys
from abc import ABC, abstractmethod
from typing import Any

from randtest.errors import InputError
from randtest.options import Options


class Source(ABC):
    name: str
    size: int | None = None  # bytes, when known
    endless: bool = False  # a generator: only a limit ends it

    @abstractmethod
    def read(self, most: int, timeout: float) -> Any:
        """A block of at most `most` bytes; empty at the end; None if `timeout` passed in silence."""

    def close(self) -> None:  # noqa: B027
        pass


class Function(Source):
    def __init__(self, name: str, function: Any, endless: bool) -> None:
        self.name, self._function, self.endless = name, function, endless

    def read(self, most: int, timeout: float) -> Any:
        return self._function(min(most, 1 << 20))


def open_path(path: str, options: Options) -> Source:
    """`-` is stdin."""
    try:
        descriptor = sys.stdin.fileno() if path == "-" else os.open(path, os.O_RDONLY)
    except OSError as error:
        raise InputError(str(error.strerror)) from None
    return Function("stdin" if path == "-" else path, lambda n: os.read(descriptor, n), False)


def open_command(command: str, options: Options) -> Source:
    raise NotImplementedError


def open_object(source: Any, options: Options) -> Source:
    """Anything that `randtest.check` accepts."""
    import io

    if isinstance(source, str | os.PathLike):
        return open_path(os.fspath(source), options)
    if callable(source):
        return Function("function", source, True)
    return Function("bytes", io.BytesIO(source).read, False)
