"""Every code, and which of them a test runs."""

from randtest.codes import algebraic, nulls, statistical
from randtest.codes.protocol import Code
from randtest.errors import InputError
from randtest.options import EFFORTS, Options

CODES: tuple[Code, ...] = (*statistical.CODES, *algebraic.CODES, *nulls.CODES)


def select(options: Options) -> list[Code]:
    """A code that is asked for by its own name runs at any effort."""
    known = set().union(*map(_names, CODES))
    for name in (*options.codes, *options.skip):
        if name not in known:
            raise InputError(f"{name!r} is no code, family or group: see `randtest list codes`")
    asked = set(options.codes)
    null = options.null.partition("=")[0]
    wanted = [
        code
        for code in CODES
        if code.null == null
        and (not asked or _names(code) & asked)
        and not _names(code) & set(options.skip)
    ]
    affordable = EFFORTS[: EFFORTS.index(options.effort) + 1]
    chosen = [code for code in wanted if code.effort in affordable or code.name in asked] or wanted
    if not chosen:
        raise InputError(f"--codes and --skip leave no code for --null {null}")
    return chosen


def _names(code: Code) -> set[str]:
    return {code.name, code.family, code.group}
