"""Convert many more random programs than the tests do, and compare what they print.

python -m benchmarks.anf_fuzz [--first SEED] [--count N]
"""

import argparse
import random
import sys

from tests.anf.generated import compiles, difference, program


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--count", type=int, default=1000, metavar="N", help="seeds to try; some give no valid program")
    options = parser.parse_args()
    valid = failures = 0
    for seed in range(options.first, options.first + options.count):
        prelude, source = program(random.Random(seed))
        if compiles(source):
            valid += 1
            if report := difference(prelude, source, seed):
                failures += 1
                print(f"seed {seed}:\n{report}")
    print(f"{valid - failures} of {valid} programs print the same")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
