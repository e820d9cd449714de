"""One scan, from its source to its result."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from randtest.core import jit
from randtest.core.errors import InputError
from randtest.core.result import Result, p_bound
from randtest.core.settings import RunSettings
from randtest.core.units import format_size
from randtest.scan.profile import Entropy
from randtest.scan.scanner import BLOCK_PRICE, Scanner, start_price
from randtest.sources import Source

POLL_SECONDS = 0.1
LEAST_BYTES = 16


@dataclass
class Scan:
    run: RunSettings
    stopped: Callable[[], bool] = lambda: False
    show: Callable[[int, int | None, bool], None] | None = None  # done, in all, any found
    entropy: Entropy | None = None

    def of(self, name: str, open_source: Callable[[], Source]) -> Result:
        """Input that fails midway keeps the regions that were found before."""
        started = time.monotonic()
        result = Result(
            kind="scan",
            input=name,
            format="raw",
            null="uniform",
            alpha=self.run.alpha,
            verdict="error",
        )
        scanner, fault, notes = Scanner(self.run.alpha, self.run.offset), None, []
        try:
            with jit.patient_until(self.stopped):
                try:
                    with open_source() as source:
                        notes = self._read(source, scanner)
                except InputError as error:
                    fault = str(error)
                regions = scanner.finish() if scanner.bytes else ()
        except jit.StillCompilingError:
            return replace(result, message="stopped while kernels were being compiled")
        fault = fault or (None if regions else self._too_little(scanner.bytes))
        if self.run.offset:
            notes.append(f"The first {format_size(self.run.offset)} were skipped.")
        return replace(
            result,
            verdict="fail" if regions else "error" if fault else "pass",
            message=fault,
            bytes=scanner.bytes,
            samples=scanner.bytes,
            log2_e=scanner.evidence_bits - 1,  # half is cash, since the evidence is never below 0
            evidence_bits=scanner.evidence_bits,
            p_bound=p_bound(scanner.evidence_bits),
            rejected_at=scanner.rejected_at,
            notes=tuple(notes),
            regions=regions,
            seconds=time.monotonic() - started,
        )

    def _read(self, source: Source, scanner: Scanner) -> list[str]:
        """Returns the notes."""
        wanted = self.run.nbytes
        while not self.stopped():
            if (block := source.read(POLL_SECONDS)) is None:
                continue
            if not len(block):
                if wanted and 0 < scanner.bytes < wanted:
                    raise InputError(
                        f"the input ended after {scanner.bytes:,} bytes, but -n asks for {wanted:,}"
                    )
                return []
            values = np.ascontiguousarray(block)
            if values.dtype.kind not in "iu":
                raise InputError("a scan reads bytes: give bytes, a path or a file in mode 'rb'")
            data = values.view(np.uint8)[: wanted and wanted - scanner.bytes]
            scanner.feed(data)
            if self.entropy:
                self.entropy.add(data)
            if self.show:
                self.show(scanner.bytes, wanted or source.size, bool(scanner.rejected_at))
        return [f"The scan was stopped at offset {self.run.offset + scanner.bytes:,}."]

    def _too_little(self, size: int) -> str | None:
        """If even a constant could not have been listed."""
        least = LEAST_BYTES + int(start_price(0) + BLOCK_PRICE - np.log2(self.run.alpha)) // 8
        if size >= least:
            return None
        return f"too little input: there are {size} bytes, and a scan needs {least}"
