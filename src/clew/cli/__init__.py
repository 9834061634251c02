"""The `clew` command.

Each subcommand is a module of `commands`. Its `parse(parser, arguments)` makes a typed request, and its `run(request)`
returns the status. Only the chosen one is imported.
"""

import argparse
import importlib
import sys
from collections.abc import Sequence
from typing import NoReturn

from clew.cli.output import StandardStream
from clew.errors import ClewError

__all__ = ["main"]

_COMMANDS = {
    "slice": "show the lines that produced a value",
    "why": "show the chain of causes behind a value",
    "record": "write a run to a file, for slice and why to answer from",
    "cfg": "show a control-flow graph of source",
    "anf": "print source in A-normal form",
    "dis": "show bytecode by block, with stack depths",
    "report": "print stored checked coverage again",
    "combine": "merge checked coverage from several runs",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ClewError(f"{message} (see {self.prog} --help)")


def _run(arguments: list[str]) -> int:
    parser = _Parser(prog="clew", description="Follow a value back through a Python program.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")
    parsers = {
        name: commands.add_parser(name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter)
        for name, summary in _COMMANDS.items()
    }
    name = parser.parse_args(arguments[:1]).command
    command = importlib.import_module(f"clew.cli.commands.{name}")
    return int(command.run(command.parse(parsers[name], arguments[1:])))


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    errors = StandardStream("stderr", "standard error")
    try:
        return _run(list(sys.argv[1:] if argv is None else argv))
    except ClewError as error:
        errors.tell(str(error))
        return 2
