"""Moves a source's data into a monitor until a verdict, a limit or a stop."""

import time
from collections.abc import Callable
from typing import BinaryIO

from randtest.errors import InputError
from randtest.monitor import Monitor
from randtest.result import Result
from randtest.sources import Source

POLL_SECONDS = 0.1


def pump(
    source: Source,
    monitor: Monitor,
    stopped: Callable[[], bool] = lambda: False,
    tee: BinaryIO | None = None,
) -> Result:
    """Closes both. `stopped` is asked at least every POLL_SECONDS, also while the source is silent."""
    options = monitor.options
    left = options.nbytes or 1 << 62
    deadline = time.monotonic() + (options.time or 1e18)
    try:
        while left and monitor.wants_data and not stopped() and time.monotonic() < deadline:
            block = source.read(left, POLL_SECONDS)
            if block is None:
                continue
            if not len(block):
                return monitor.close(error="the input ended early" if options.nbytes else None)
            left -= len(block)
            monitor.update(block)
        return monitor.close(cut=True)
    except InputError as error:
        return monitor.close(error=str(error))
    finally:
        source.close()
