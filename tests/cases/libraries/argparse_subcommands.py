import argparse
parser = argparse.ArgumentParser()  # in
commands = parser.add_subparsers(dest="command")  # in
add = commands.add_parser("add")  # in
add.add_argument("--step", type=int, default=5)  # in
add.set_defaults(scale=3)  # in
spare = argparse.ArgumentParser()  # out
spare.add_argument("--other")  # out
options = parser.parse_args(["add"])  # in
result = options.step * options.scale  # in
