"""Does any editing slip that `clew.bytecode` assembles crash the interpreter?

    python -m benchmarks.bytecode_slips [--count 2000] [--seed 0]

Each slip deletes, repeats or swaps one instruction in code that a program really runs. The program then runs in a child
process, often enough for the interpreter to specialise it. As a control, the slips that the verifier refuses are
assembled without it and run too.
"""

import argparse
import contextlib
import sys
import warnings
from collections import Counter

from clew.bytecode import BytecodeError
from tests.bytecode.slips import crashes, slips


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--no-control", action="store_true", help="do not run the refused slips")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    tally: Counter[str] = Counter()
    for slip in slips(options.count, options.seed):
        try:
            program = slip.assemble(verify=True)
        except BytecodeError:
            tally["refused"] += 1
            with contextlib.suppress(BytecodeError):
                tally["control"] += not options.no_control and crashes(slip.assemble(verify=False))
            continue
        if crashes(program):
            tally["crashed"] += 1
            print(f"crash: {slip}", flush=True)
    control = "" if options.no_control else f" ({tally['control']} of which crash unverified)"
    print(
        f"{sys.version.split()[0]}: of {options.count} slips, {tally['refused']} were refused{control}; "
        f"{options.count - tally['refused']} assembled, and {tally['crashed']} of those crashed"
    )
    return bool(tally["crashed"])


if __name__ == "__main__":
    sys.exit(main())
