"""`clew record`: write a run to a file, for `--from` to answer any number of questions."""

import argparse
from io import BytesIO
from tokenize import detect_encoding

from clew.cli import running
from clew.cli.output import StandardStream
from clew.cli.running import Launch
from clew.errors import ClewError
from clew.files import Content
from clew.report.progress import working
from clew.slicing.criteria import interest_in
from clew.slicing.masking import masked
from clew.tracing import Recording
from clew.tracing.launch.interest import Interest
from clew.tracing.recording.file import pieces_of

__all__ = ["parse", "run"]


def parse(parser: argparse.ArgumentParser, arguments: list[str]) -> Launch:
    parser.usage = f"clew record [OPTION...] {running.USAGE}"
    parser.description = "Run a program, and write the run to a file that slice and why can answer from."
    parser.epilog = "examples:\n  clew record report.py orders.csv\n  clew why --printed Total --from run.clew"
    parser.add_argument("-o", "--output", metavar="FILE", default="run.clew", help="(default: run.clew)")
    running.add_running(parser)
    group = parser.add_argument_group("extras", "Few questions need these. One that does says so.")
    running.add_criteria(
        group, {"--var": "also keep this part of a global", "--at": "also keep all that this line holds"}
    )
    return running.launch_of(parser, arguments)[1]


def _masked(source: bytes) -> bytes:
    encoding, _ = detect_encoding(BytesIO(source).readline)
    return masked(source.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")).encode(encoding)


def run(launch: Launch) -> int:
    output, errors = launch.output(Content.RECORDING), StandardStream("stderr", "standard error")

    def write(recording: Recording) -> None:
        with working("writing the recording"):
            pieces = pieces_of(recording, bytes if launch.shows_secrets else _masked, launch.shows_secrets)
            output.write_privately(pieces, recording.texts)
        if recording.cut:
            raise ClewError(f"{launch.destination} has only the beginning of the run, as {recording.cut}")
        if errors.is_terminal():
            errors.tell(f"recorded in {launch.destination}; ask with `clew why --from {launch.destination}`")

    extras = interest_in(launch.criteria)
    interest = Interest(watchpoints=extras.watchpoints, values=True, parts=extras.variables or ())
    return launch.record(output, write, interest, True, errors)
