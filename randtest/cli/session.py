"""`randtest test`: runs the inputs in turn, prints their results and picks the exit status."""

import secrets
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import click

from randtest import jit, sources
from randtest.cli import NO_VERDICT, PASSED, REJECTED, complain
from randtest.errors import InputError
from randtest.monitor import Monitor
from randtest.options import Options
from randtest.pump import pump
from randtest.report.escape import json_line
from randtest.report.progress import progress
from randtest.report.text import describe, describe_chunk
from randtest.result import ChunkRecord, Result


@dataclass(frozen=True)
class Input:
    name: str
    open: Callable[[Options], sources.Source]
    seed: int | None = None


@dataclass(frozen=True)
class Output:
    trace: bool
    as_json: bool
    tee: bool
    report: Path | None

    def chunk(self, record: ChunkRecord) -> None:
        if self.trace:
            self._print(json_line(record.to_json()) if self.as_json else describe_chunk(record))

    def result(self, result: Result) -> None:
        if result.verdict == "error":
            complain(f"{result.input}: {result.message}")
        if self.as_json:
            self._print(json_line(result.to_json()))
        elif result.verdict != "error":
            self._print(describe(result))

    def _print(self, text: str) -> None:
        click.echo(text, err=self.tee)


def choose_inputs(
    paths: Sequence[str], generator: str | None, seed: int | None, command: str | None
) -> list[Input]:
    if bool(paths) + (generator is not None) + (command is not None) > 1:
        raise InputError("give only one of INPUT, --gen and --exec")
    if generator is not None:
        from randtest.generators import open_generator

        seed = secrets.randbits(32) if seed is None else seed
        stream = open_generator(generator, seed)
        return [Input(f"{generator} (seed {seed})", partial(sources.open_object, stream), seed)]
    if seed is not None:
        raise InputError("--seed goes with --gen")
    if command is not None:
        return [Input(command, partial(sources.open_command, command))]
    return [
        Input("stdin" if path == "-" else path, partial(sources.open_path, path))
        for path in paths or ["-"]
    ]


def test_all(inputs: Sequence[Input], options: Options, output: Output) -> int:
    options = replace(options, alpha=options.alpha / len(inputs))
    if output.report:
        from randtest.report import html

        html.check_available()
    jit.on_first_compile(lambda: complain("compiling kernels; later runs will start faster"))
    runs = []
    with _catching_signals() as caught:
        for chosen in inputs:
            result, trace = _test_one(chosen, options, output, lambda: bool(caught))
            runs.append((result, trace))
            output.result(result)
            if caught:
                break
    if output.report:
        html.write_report(output.report, runs)
    verdicts = {result.verdict for result, _ in runs}
    if caught and "fail" not in verdicts:
        complain(f"stopped by {caught[0].name}")
        return 128 + caught[0]
    return NO_VERDICT if "error" in verdicts else REJECTED if "fail" in verdicts else PASSED


def _test_one(
    chosen: Input, options: Options, output: Output, stopped: Callable[[], bool]
) -> tuple[Result, list[ChunkRecord]]:
    trace: list[ChunkRecord] = []

    def on_chunk(record: ChunkRecord) -> None:
        output.chunk(record)
        show(record)
        if output.report:
            _keep_for_plot(trace, record)

    monitor = Monitor(options, name=chosen.name, on_chunk=on_chunk)
    try:
        source = chosen.open(options)
    except InputError as error:
        return monitor.close(error=str(error)), trace
    live = sys.stderr is not None and sys.stderr.isatty() and not output.trace
    with progress(chosen.name, options.nbytes or source.size, live) as show:
        result = pump(source, monitor, stopped, sys.stdout.buffer if output.tee else None)
    return replace(result, seed=chosen.seed), trace


def _keep_for_plot(trace: list[ChunkRecord], record: ChunkRecord) -> None:
    """Keep records 1% apart, and the newest, so that memory does not grow with the input."""
    if len(trace) > 1 and trace[-1].bytes < 1.01 * trace[-2].bytes:
        trace.pop()
    trace.append(record)


@contextmanager
def _catching_signals() -> Iterator[list[signal.Signals]]:
    """The first signal asks for a stop, since a kernel must not be interrupted; the next kills."""
    caught: list[signal.Signals] = []

    def handle(number: int, _frame: object) -> None:
        caught.append(signal.Signals(number))
        signal.signal(number, signal.SIG_DFL)

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
