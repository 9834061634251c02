import click
from click.testing import CliRunner


@click.command(epilog="Bye.")
@click.option("--count", "-c", type=click.IntRange(1, 5), default=2, show_default=True, help="How many times.")
@click.option("--shout/--calm", default=False)
@click.argument("name", type=click.Choice(["ann", "bob"]))
def greet(count, shout, name):
    """Greet somebody."""
    click.secho(name * count, fg="red", bold=shout, color=True)


result_run = CliRunner().invoke(greet, ["-c3", "--shout", "ann"], color=True).output
result_help = CliRunner().invoke(greet, ["--help"]).output
result_error = CliRunner().invoke(greet, ["--count=9", "ann"]).output
