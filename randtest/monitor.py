"""A test that is fed by its caller."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from randtest import diagnosis
from randtest.chunks import Setup
from randtest.codes import battery
from randtest.engine import Engine
from randtest.errors import InputError
from randtest.formats import Decoder
from randtest.options import Options
from randtest.result import ChunkRecord, Result, p_bound
from randtest.samples import Array, Batch


class Monitor:
    """Feed it with `update`, look with `result` as often as you like, and end with `close`.

    Keyword options are those of `randtest.check`.
    """

    def __init__(
        self,
        options: Options | None = None,
        *,
        name: str = "stream",
        on_chunk: Callable[[ChunkRecord], None] | None = None,
        **keywords: Any,
    ) -> None:
        self.options = options or Options.parse(**keywords)
        self._name = name
        self._on_chunk = on_chunk
        self._codes = battery.select(self.options)
        self._decoder = Decoder(self.options)
        self._engine: Engine | None = None
        self._around_rejection: list[Array] = []
        self._lookahead = 0
        self._error: str | None = None
        self._closed: Result | None = None
        self._began = time.perf_counter()

    @property
    def rejected(self) -> bool:
        return self._engine is not None and self._engine.rejected_at is not None

    @property
    def bytes_tested(self) -> int:
        """Input bytes in the chunks that were tested before any that rejected."""
        return self._engine.bytes_before_rejection if self._engine else 0

    @property
    def testing(self) -> bool:
        """Whether more data would be tested."""
        return self.options.keep_going or not self.rejected

    @property
    def wants_data(self) -> bool:
        """Whether more data would be tested, or would sharpen the diagnosis."""
        return self.testing or self._lookahead > 0

    def update(self, data: object) -> None:
        """Test the chunks that `data` completes. InputError ends the test, with no verdict."""
        if self._closed or self._error:
            raise InputError(self._error or "the monitor is closed")
        try:
            if self.wants_data:
                self._take(self._decoder.feed(data))
        except InputError as error:
            self._error = str(error)
            raise

    def result(self) -> Result:
        """The evidence in the whole chunks so far."""
        if self._closed:
            return self._closed
        result = Result(
            input=self._name,
            format=self._decoder.format,
            null=self.options.null,
            alpha=self.options.alpha,
            verdict="fail" if self.rejected else "error" if self._error else "pass",
            message=self._error if self.testing else None,
            notes=tuple(self._decoder.notes) if self._engine else (),
            seconds=time.perf_counter() - self._began,
        )
        if (engine := self._engine) is None:
            return result
        findings = engine.findings()
        if self.rejected:
            samples = np.concatenate(self._around_rejection)
            findings = diagnosis.diagnose(engine.setup, self._decoder.head, samples, findings)
        result = replace(
            result,
            bytes=engine.bytes,
            samples=engine.samples,
            log2_e=engine.log2_e,
            evidence_bits=engine.evidence_bits,
            p_bound=p_bound(engine.evidence_bits),
            rejected_at=engine.rejected_at,
            codes=engine.scores(),
            findings=findings,
            fingerprint=str(engine.fingerprint),
        )
        return engine.insight.annotate(result)

    def close(self, *, cut: bool = False, error: str | None = None) -> Result:
        """Test the remainder and return the last result.

        `cut` says that the input was stopped, not ended; `error`, why it must not pass.
        """
        if self._closed:
            return self._closed
        try:
            # Where a fault in the data ended it, the last chunk's length depends on its content.
            if self.wants_data and not self._error:
                self._take(self._decoder.finish(cut or error is not None))
                if self._engine and self.testing and (record := self._engine.finish()):
                    self._report(self._engine, record)
        except InputError as fault:
            self._error = str(fault)
        finally:
            if self._engine:
                self._engine.release()
        self._error = self._error or error or self._shortfall()
        self._closed = self.result()
        return self._closed

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _take(self, batches: Iterable[Batch]) -> None:
        for batch in batches:
            used = self._test(batch) if self.testing else 0
            if not self.testing:
                ahead = batch.values[used : used + self._lookahead]
                self._around_rejection.append(ahead.copy())
                self._lookahead -= ahead.size
            if not self.wants_data:
                return

    def _test(self, batch: Batch) -> int:
        """Returns how many of the batch's samples were taken."""
        if self._engine is None:
            self._engine = Engine(Setup(batch.law, self.options), self._codes)
        for record, used in self._engine.feed(batch):
            self._report(self._engine, record)
            if not self.testing:
                return used
        return batch.values.size

    def _report(self, engine: Engine, record: ChunkRecord) -> None:
        if self.rejected and not self._around_rejection and engine.recent_samples is not None:
            self._around_rejection.append(engine.recent_samples.copy())
            self._lookahead = diagnosis.lookahead(engine.samples)
        if self._on_chunk:
            self._on_chunk(record)

    def _shortfall(self) -> str | None:
        if self._engine is None or not self._engine.samples:
            return "the input is empty"
        bits = self._engine.samples * self._engine.setup.law.bits
        if not self.rejected and bits < -math.log2(self.options.alpha):
            return f"the input is too short: its {bits} bits could never be rejected at this alpha"
        return None
