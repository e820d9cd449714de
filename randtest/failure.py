"""Turns whatever went wrong into a result without a verdict."""

from randtest.errors import InputError
from randtest.options import Options
from randtest.result import Result


def cause(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "interrupted"
    return str(error) if isinstance(error, InputError) else f"internal error: {error!r}"


def no_verdict(name: str, options: Options, message: str) -> Result:
    return Result(
        input=name,
        format=options.format,
        null=options.null,
        alpha=options.alpha,
        verdict="error",
        message=message,
    )
