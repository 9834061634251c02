"""Wrong edits to code that programs really run, and a child process in which to see whether they crash."""

import contextlib
import faulthandler
import importlib.util
import io
import os
import random
import signal
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, ModuleType

from clew.bytecode import Bytecode, Instr
from tests.bytecode.corpus import nested

_TESTS = Path(__file__).resolve().parent.parent
_CRASHES = ("SIGSEGV", "SIGBUS", "SIGABRT", "SIGILL", "SIGFPE")
_RUNS = 10

# Modules of the standard library that only compute, and a line that puts each to work.
_DRIVERS = {
    "argparse": "p = ArgumentParser('p'); p.add_argument('-n', type=int); p.parse_args(['-n', '1']); p.format_help()",
    "ast": "dump(parse('x = [a for a in b]'), indent=1); literal_eval('{1: (2, -3)}'); list(walk(parse('f(1)')))",
    "base64": "a85decode(a85encode(b'some bytes')); b32decode(b32encode(b'more bytes'))",
    "calendar": "TextCalendar().formatmonth(2020, 2)",
    "configparser": "c = ConfigParser(); c.read_string('[a]\\nx = 1\\ny = %(x)s'); c['a']['y']; c.getint('a', 'x')",
    "contextlib": "with ExitStack() as s, suppress(KeyError): s.enter_context(nullcontext()); s.callback(int); {}[0]",
    "copy": "deepcopy({1: [2, (3, {4})], 5: Error(6)}); copy([1])",
    "difflib": "list(ndiff(['one\\n', 'two\\n'], ['ore\\n', 'too\\n'])); get_close_matches('ape', ['apple', 'ale'])",
    "fractions": "str(Fraction('3/7') * 2 + Fraction(1.5) ** 2); Fraction(3.14159).limit_denominator(100)",
    "graphlib": "list(TopologicalSorter({1: [2, 3], 2: [3]}).static_order())",
    "heapq": "list(merge([1, 4], [2, 3], key=abs)); nsmallest(2, iter([5, 1, 4])); nlargest(2, [5, 1, 4], key=abs)",
    "pprint": "pformat({'a': list(range(12)), 'b': {1, 2}, 'c': 'word ' * 9}, width=20)",
    "shlex": "split('a \"b c\" d # e', comments=True); join(['a b', 'c'])",
    "textwrap": "fill('The quick brown-fox jumps over it', 10, max_lines=3); dedent('  a\\n   b'); indent('a', '>')",
}


def _sources() -> Iterator[tuple[str, str]]:
    for module, driver in _DRIVERS.items():
        yield module, f"{Path(importlib.util.find_spec(module).origin).read_text('utf-8')}\n{driver}\n"
    for path in sorted([*_TESTS.glob("cases/slices/*.py"), *_TESTS.glob("bytecode/cases/*.py")]):
        source = path.read_text("utf-8")
        if not (path.name.startswith("thread_") or "import numpy" in source or "import pandas" in source):
            yield path.name, source


def _execute(program: CodeType) -> None:
    module = sys.modules["_slipped"] = ModuleType("_slipped")
    exec(program, vars(module))


def _subjects() -> list[tuple[CodeType, CodeType]]:
    """Return each program with each piece of its code that runs."""
    subjects = []
    for name, source in _sources():
        try:
            program = compile(source, name, "exec", dont_inherit=True)
        except SyntaxError:  # written for a later version
            continue
        ran = set()
        sys.setprofile(lambda frame, event, arg, ran=ran: ran.add(id(frame.f_code)))
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                _execute(program)
        finally:
            sys.setprofile(None)
        subjects += [(program, code) for code in nested(program) if id(code) in ran]
    return subjects


@dataclass(frozen=True)
class Slip:
    """One wrong edit to `code`, which is part of `program`."""

    program: CodeType
    code: CodeType
    kind: str
    index: int

    def assemble(self, verify: bool) -> CodeType:
        """Return the program with the slip in it."""
        edited = Bytecode.from_code(self.code)
        places = [place for place, item in enumerate(edited) if isinstance(item, Instr)]
        here, following = places[self.index], places[(self.index + 1) % len(places)]
        if self.kind == "delete":
            del edited[here]
        elif self.kind == "repeat":
            edited.insert(here, edited[here].copy())
        else:
            edited[here], edited[following] = edited[following], edited[here]
        return _substitute(self.program, self.code, edited.to_code(verify=verify))

    def __str__(self) -> str:
        instr = [item for item in Bytecode.from_code(self.code) if isinstance(item, Instr)][self.index]
        return f"{self.kind} #{self.index} {instr.name} in {self.code.co_filename}:{self.code.co_qualname}"


def _substitute(within: object, old: CodeType, new: CodeType) -> object:
    if within is old:
        return new
    if isinstance(within, CodeType):
        return within.replace(co_consts=tuple(_substitute(each, old, new) for each in within.co_consts))
    return within


def slips(count: int, seed: int) -> Iterator[Slip]:
    """Yield slips: half spread evenly over instructions, half over opcodes, so that rare ones get their turn."""
    places: dict[str, list[tuple[CodeType, CodeType, int]]] = {}
    for program, code in _subjects():
        for index, instr in enumerate(item for item in Bytecode.from_code(code) if isinstance(item, Instr)):
            places.setdefault(instr.name, []).append((program, code, index))
    generator = random.Random(seed)
    everywhere = [place for group in places.values() for place in group]
    for number in range(count):
        program, code, index = generator.choice(generator.choice(list(places.values())) if number % 2 else everywhere)
        yield Slip(program, code, generator.choice(["delete", "repeat", "swap"]), index)


def crashes(program: CodeType) -> bool:
    """Run a program in a child process. An exception or an endless loop is not a crash."""
    import resource

    if pid := os.fork():
        status = os.waitpid(pid, 0)[1]
        return os.WIFSIGNALED(status) and signal.Signals(os.WTERMSIG(status)).name in _CRASHES
    try:
        faulthandler.disable()
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
        signal.setitimer(signal.ITIMER_PROF, 0.25)
        signal.alarm(2)
        for _ in range(_RUNS):
            with contextlib.suppress(BaseException):
                _execute(program)
    finally:
        os._exit(0)
