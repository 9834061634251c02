"""The `clew` command.

Each subcommand is a module here with `configure(parser)` and `run(options) -> int`. Only the chosen one is imported.
One that runs a program also has `split(arguments)`, and finds the program in `options.program`.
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
    "cfg": "show a control-flow graph of source",
    "anf": "print source in A-normal form",
    "dis": "show bytecode by block, with stack depths",
    "report": "print stored checked coverage again",
    "combine": "merge checked coverage from several runs",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ClewError(f"{message} (see {self.prog} --help)")


def _run(arguments: list[str], errors: StandardStream) -> int:
    parser = _Parser(prog="clew", description="Follow a value back through a Python program.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter)
        if arguments[:1] == [name]:
            module = importlib.import_module(f"clew.cli.commands.{name}")
            module.configure(command)
            own, program = module.split(arguments[1:]) if hasattr(module, "split") else (arguments[1:], [])
            command.set_defaults(run=module.run, program=program, errors=errors)
            arguments = [name, *own]
    options = parser.parse_args(arguments)
    return int(options.run(options))


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    errors = StandardStream("stderr", "standard error")
    try:
        return _run(list(sys.argv[1:] if argv is None else argv), errors)
    except ClewError as error:
        errors.tell(str(error))
        return 2
