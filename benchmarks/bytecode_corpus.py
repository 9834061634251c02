"""Does every code object of the standard library verify, and come back identical through every representation?

python -m benchmarks.bytecode_corpus [--every N]
"""

import argparse
import sys
from collections import Counter

from clew.bytecode import Bytecode
from tests.bytecode.corpus import faults, library_code


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth file")
    tally: Counter[str] = Counter()
    for code in library_code(parser.parse_args().every):
        found = list(faults(code))
        for fault in found:
            print(f"{code.co_filename}:{code.co_firstlineno} {code.co_qualname}: {fault}", flush=True)
        tally.update(all=1, bad=bool(found))
        tally["reserving"] += not found and max(1, Bytecode.from_code(code).compute_stacksize()) < code.co_stacksize
    print(
        f"{sys.version.split()[0]}: {tally['all'] - tally['bad']} of {tally['all']} code objects verify and come back "
        f"identical; {tally['reserving']} reserve more stack than their reachable code needs"
    )
    return bool(tally["bad"])


if __name__ == "__main__":
    sys.exit(main())
