"""`randtest list`."""

import click

from randtest.options import FORMATS


@click.command("list")
@click.argument("what", type=click.Choice(["codes", "generators", "formats"]))
def command(what: str) -> None:
    """List the codes, the built-in generators or the input formats."""
    rows: list[tuple[str, ...]]
    if what == "codes":
        from randtest.codes.battery import CODES

        rows = [("name", "family", "group", "null", "effort", "bets on")]
        rows += [(c.name, c.family, c.group, c.null, c.effort, c.summary) for c in CODES]
    elif what == "generators":
        from randtest.generators import GENERATORS

        rows = [(name, generator.summary) for name, generator in GENERATORS.items()]
    else:
        rows = list(FORMATS.items())
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())
