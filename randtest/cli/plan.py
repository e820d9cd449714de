"""`randtest plan`."""

import click


@click.command("plan")
@click.option("--bias", metavar="D", help="A bit is 1 with chance 1/2 + D: 0.001, 2^-10.")
@click.option("--repeat", metavar="D", help="A bit repeats the last with chance 1/2 + D.")
@click.option("-n", "--bytes", "nbytes", metavar="SIZE", help="What would this much reveal?")
@click.option("--alpha", metavar="P", help="False-alarm bound of the test.  [default: 2^-20]")
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
def command(
    bias: str | None, repeat: str | None, nbytes: str | None, alpha: str | None, as_json: bool
) -> None:
    """Say how much data a defect needs, or which defects a size would reveal."""
    raise click.UsageError("plan is not available yet")
