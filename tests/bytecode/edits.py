"""Small functions as `Bytecode`, with something put in or taken out."""

from types import CodeType

from clew.bytecode import Bytecode, Instr, Label
from clew.bytecode.versions import OPS

ONE, POP = Instr("LOAD_CONST", 1), Instr("POP_TOP")


def read(source, depth=1):
    code = compile(source, "<test>", "exec")
    for _ in range(depth):
        code = next(each for each in code.co_consts if isinstance(each, CodeType))
    return Bytecode.from_code(code)


def find(bytecode, prefix):
    return next(n for n, item in enumerate(bytecode) if isinstance(item, Instr) and item.name.startswith(prefix))


def edited(source, prefix, replacement, depth=1):
    """Replace the first instruction whose name starts with `prefix`; `...` stands for that instruction."""
    bytecode = read(source, depth)
    place = find(bytecode, prefix)
    bytecode[place : place + 1] = [bytecode[place] if item is ... else item for item in replacement]
    return bytecode


def before_body(*items):
    return edited("def f(a): return a", "RESUME", [..., *items])


def skipping(*items, first=(), then=()):
    name = "POP_JUMP_IF_NONE" if "POP_JUMP_IF_NONE" in OPS else "POP_JUMP_FORWARD_IF_NONE"
    return before_body(*first, Instr("LOAD_FAST", "a"), Instr(name, label := Label()), *items, label, *then)
