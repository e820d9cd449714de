"""A test that is fed by its caller."""

import threading
from typing import Any, Self

from randtest.campaign.start import start_session
from randtest.core.errors import InputError
from randtest.core.failure import cause
from randtest.core.result import Result
from randtest.core.settings import Settings
from randtest.session.judge import Show


class Monitor:
    """Feed it with `update`, look with `result` as often as you like, and end with `close`.

    Options are those of `randtest.check`. With `state`, results and chunk records are those of the
    whole saved test, and the file stays locked until `close`. Any thread may call any method.
    """

    def __init__(
        self, *, name: str = "stream", on_chunk: Show | None = None, **options: Any
    ) -> None:
        settings = Settings.parse(**options)
        if settings.run.offset:
            raise InputError("a monitor tests all that it is given: leave out `offset`")
        self._session = start_session(settings, name, on_chunk)
        self._turn = threading.RLock()

    @property
    def rejected(self) -> bool:
        return self._session.rejected

    @property
    def bytes_tested(self) -> int:
        """Input bytes in the chunks that were tested before any that rejected."""
        return self._session.bytes_tested

    def update(self, data: object) -> None:
        """Test the chunks that `data` completes. Any exception ends the test, with no verdict."""
        with self._turn:
            self._session.feed(data)

    def result(self) -> Result:
        """The evidence in the whole chunks so far."""
        with self._turn:
            return self._session.result()

    def close(self, *, cut: bool = False, error: str | None = None) -> Result:
        """Test the remainder and return the last result.

        `cut` says that the input was stopped, not ended; `error`, why it must not pass.
        """
        with self._turn:
            return self._session.close(cut=cut, error=error)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self.close(error=cause(error) if error else None)
