"""The `clew` command.

Each subcommand is a module of `commands`. Its `parse(parser, arguments)` makes a typed request, and its `run(request)`
returns the status. Only the chosen one is imported.
"""

import argparse
import importlib
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from clew.cli.output import StandardStream
from clew.collector import starting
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
    """It adds arguments by way of groups. The parser itself would make a formatter for each, which imports much."""

    def __init__(self, prog: str, **options: Any) -> None:
        super().__init__(prog, add_help=False, formatter_class=argparse.RawDescriptionHelpFormatter, **options)
        self._own_groups = [self.add_argument_group(title) for title in ("positional arguments", "options")]
        self.add_argument("-h", "--help", action="help", help="show this help message and exit")

    def add_argument(self, *names: str, **options: Any) -> argparse.Action:
        return self._own_groups[names[0].startswith("-")].add_argument(*names, **options)

    def error(self, message: str) -> NoReturn:
        raise ClewError(f"{message} (see {self.prog} --help)")


def _command_in(arguments: list[str]) -> str:
    if not arguments or arguments[0] not in _COMMANDS:  # this ends in help or an error
        parser = _Parser("clew", description="Follow a value back through a Python program.")
        commands = parser.add_subparsers(required=True, metavar="COMMAND")
        for name, summary in _COMMANDS.items():
            commands.add_parser(name, help=summary)
        parser.parse_args(arguments[:1])
    return arguments[0]


def _run(arguments: list[str]) -> int:
    name = _command_in(arguments)
    with starting():
        command = importlib.import_module(f"clew.cli.commands.{name}")
    return int(command.run(command.parse(_Parser(f"clew {name}"), arguments[1:])))


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    errors = StandardStream("stderr", "standard error")
    try:
        return _run(list(sys.argv[1:] if argv is None else argv))
    except ClewError as error:
        errors.tell(str(error))
        return 2
