"""An abstract frame, and the rules for the instructions that need or make more than their stack pictures say.

A rule gets the values that the instruction peeks at and pops, already checked against the picture. It runs after the
picture's pushes are on the stack, and sharpens them.
"""

from collections.abc import Callable
from itertools import accumulate
from operator import xor
from types import CodeType

from clew.bytecode.columns import NUMBERED, Columns
from clew.bytecode.flag_bits import RESUMABLE
from clew.bytecode.flags import CompilerFlags
from clew.bytecode.flat import decode
from clew.bytecode.simulator import Simulator, Violation
from clew.bytecode.verifier import _mending
from clew.bytecode.verifier import _values as v
from clew.bytecode.verifier._mending import Remedy
from clew.bytecode.verifier._neighbours import send_target
from clew.bytecode.versions import VERSION, Action, Effect, Op, Operand

# Locals are packed into ints, this many in each, so that a store and a join are both cheap however many there are.
CHUNK = 32
_UNBOUND = v.NULL | v.OBJECT
_ALL_UNBOUND = sum(_UNBOUND << v.KIND_BITS * place for place in range(CHUNK))
# Remembering that a local holds one of these would only make loops take a second pass.
FORGOTTEN = v.NONE | v.INT | v.OTHER
_ONLY_EXCEPTIONS = v.noted(v.LIST, 0)
_GENERATOR, _OPTIMIZED, _RESUMABLE = map(int, (CompilerFlags.GENERATOR, CompilerFlags.OPTIMIZED, RESUMABLE))
HIDDEN = {name: int(kind) for name, kind in VERSION.hidden_variables.items()}
_TRUSTING = {name.rpartition("(")[2].rstrip(")") for name in HIDDEN}
_FIRST_BOUND = [*accumulate((v.NULL << v.KIND_BITS * place for place in range(CHUNK)), xor, initial=_ALL_UNBOUND)]
_KEYWORD_DEFAULTS = 0x2
_MAKING_FUNCTIONS = (Action.MAKE_FUNCTION, Action.SET_FUNCTION_ATTRIBUTE)
_STORING = (Action.STORE_LOCAL, Action.LOCAL_PAIR)
_ITERATING = (Action.GET_ITERATOR, Action.NEXT, Action.GET_ASYNC_ITERATOR, Action.GET_ASYNC_NEXT)


class Frame(Simulator):
    """A simulator whose slots hold what `_values` describes."""

    __slots__ = ("_ever_bound", "_mending", "first_free", "generator", "index", "op", "repairs", "variables")

    op: Op
    """That of the instruction at `index`, to which a rule is being applied."""

    def __init__(self, code: Columns, generator: int, mending: bool) -> None:
        self.variables = variables = code.variables if code.cellvars or code.freevars else code.varnames
        super().__init__(code, [_ALL_UNBOUND] * (len(variables) // CHUNK + 1))
        self.index = 0
        self._mending = mending
        self._ever_bound: set[int] | None = None
        self.repairs: dict[Remedy, set[int]] = {}
        """If it is `mending`, the instructions that need each remedy."""
        self.generator = generator
        """The index of the RETURN_GENERATOR that may run."""
        self.first_free = len(variables) - len(code.freevars)
        parameters = code.varnames[: code.parameter_count]
        if len(parameters) <= CHUNK and _TRUSTING.isdisjoint(parameters):
            self.locals[0] = _FIRST_BOUND[len(parameters)]
            return
        for slot, name in enumerate(parameters):
            self._set(slot, HIDDEN.get(name, HIDDEN.get(f"{code.name}({name})", v.OBJECT)))

    def _repair(self, remedy: Remedy, fault: Violation) -> None:
        """Note that the current instruction needs a remedy, or else refuse it. Go on as if it had had the remedy."""
        if not self._mending:
            raise fault
        self.repairs.setdefault(remedy, set()).add(self.index)

    def _get(self, slot: int) -> int:
        if slot >= len(self.variables):
            raise Violation("operand", f"there is no variable number {slot}")
        return self.locals[slot // CHUNK] >> slot % CHUNK * v.KIND_BITS & v.KINDS

    def _set(self, slot: int, kinds: int) -> None:
        change = self._get(slot) ^ kinds
        self.locals[slot // CHUNK] ^= change << slot % CHUNK * v.KIND_BITS

    def _overwrite(self, slot: int, kinds: int) -> None:
        self._set(slot, kinds)
        name, stack = self.variables[slot], self.stack
        if stack and max(stack) >> v.BORROW_SHIFT and any(value >> v.BORROW_SHIFT + slot & 1 for value in stack):
            raise Violation("borrow", f"{name!r} is overwritten while the stack borrows it; load it with LOAD_FAST")
        if slot >= self.first_free and kinds != v.CELL:
            raise Violation("cell", f"the slot of the free variable {name!r} must keep holding a cell")

    def _is_ever_bound(self, slot: int) -> bool:
        if self._ever_bound is None:
            stores = (index for index in range(len(self.depths)) if self.code.op(index).action in _STORING)
            self._ever_bound = {written for index in stores for written in self.effect(index).writes}
        return slot < self.code.parameter_count or slot in self._ever_bound

    def _load(self, slot: int, checked: bool, borrows: bool) -> int:
        value = self._get(slot)
        if value & v.NULL:
            if not checked:
                fault = Violation("unbound-local", f"{self.variables[slot]!r} may be unbound; use LOAD_FAST_CHECK")
                if not self._is_ever_bound(slot):
                    raise fault
                self._repair(_mending.check_binding, fault)
            self._set(slot, value := value ^ v.NULL)
        return value | 1 << v.BORROW_SHIFT + slot if borrows else value

    def _store(self, slot: int, value: int) -> None:
        if value == v.NULL:
            raise Violation("null", "NULL is stored as if it were a value")
        if value >> v.BORROW_SHIFT:
            raise Violation("borrow", "a borrowed reference is stored in a local; load it with LOAD_FAST")
        self._overwrite(slot, value & v.KINDS | v.OBJECT if value & FORGOTTEN else value & v.KINDS)

    def _use_hidden(self, name: str, effect: Effect, inputs: list[int]) -> None:
        """If this is one of the compiler's own variables, trust what is loaded from it and check what is stored."""
        if kinds := HIDDEN.get(name):
            if effect.pushes:
                self.stack[-1] = kinds
            elif inputs and inputs[0] & v.KINDS & ~kinds:
                raise Violation("kind", f"{name} must hold {v.in_words(kinds)}")

    def constant(self, index: int) -> int:
        """Return what is known of a constant."""
        if index >= len(self.code.consts):
            raise Violation("operand", f"there is no constant number {index}")
        constant = self.code.consts[index]
        kind = v.kind_of(constant)
        if kind == v.TUPLE:
            return v.tuple_of([v.kind_of(each) for each in constant])
        return v.noted(kind, index) if kind == v.CODE else kind

    def _code_of(self, value: int) -> CodeType | None:
        """Return the code that a code object is or that a function has, if it is known."""
        note = v.note_of(value) if value & v.KINDS & ~v.UNFINISHED in (v.CODE, v.FUNCTION) else None
        return None if note is None else self.code.consts[note]

    def load_constant(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        in_table = self.op.operand is Operand.CONSTANT
        self.stack[-1] = self.constant(arg) if in_table else v.kind_of(effect.detail)

    def return_constant(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        self.constant(arg)

    def load_local(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        self.stack[-1] = self._load(arg, effect.can_raise, self.op.owning is not None)

    def store_local(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        self._store(arg, inputs[0])

    def local_pair(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        stack = self.stack
        stack[len(stack) - len(effect.pushes) :] = inputs
        for slot in effect.writes:
            self._store(slot, stack.pop())
        for slot in effect.reads:
            stack.append(self._load(slot, False, self.op.owning is not None))

    def clear_local(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        if effect.pushes:
            self.stack[-1] = self._get(arg)
        self._overwrite(arg, _UNBOUND)

    def make_cell(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        self._overwrite(arg, v.CELL)

    def copy_free_variables(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        if arg != len(self.code.freevars):
            raise Violation("closure", f"there are {len(self.code.freevars)} free variables, not {arg}")
        for slot in range(self.first_free, len(self.variables)):
            self._overwrite(slot, v.CELL)

    def use_cell(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        if self._get(arg) != v.CELL:
            raise Violation("cell", f"{self.variables[arg]!r} may hold no cell; it needs MAKE_CELL")
        if effect.action is Action.LOAD_NAME_OR_CELL and not inputs and self.code.flags & _OPTIMIZED:
            raise Violation("namespace", f"{self.op.name} needs a namespace, which OPTIMIZED code lacks")
        if self.op.action is not Action.LOAD_CLOSURE:
            self._use_hidden(self.variables[arg], effect, inputs)

    def use_name(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        self._use_hidden(self.code.names[arg], effect, inputs)

    def compare(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        if (inputs[0] | inputs[1]) & v.KINDS == v.INT:
            self.stack[-1] = v.BOOL

    def build_tuple(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        self.stack[-1] = v.tuple_of(inputs)

    def build_list(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        if not inputs and any(value & v.KINDS == v.EXCEPTION for value in self.stack[-8:]):
            self.stack[-1] = _ONLY_EXCEPTIONS  # it may be about to collect what `except*` raises

    def add_to_container(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        if effect.action is Action.EXTEND or inputs[-1] & v.KINDS & ~(v.EXCEPTION | v.NONE):
            self.stack[-len(effect.peeks)] &= ~v.NOTE

    def merge_exception_group(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        if inputs[-1] != _ONLY_EXCEPTIONS:
            raise Violation("kind", "the list of what `except*` raised may hold things that are not exceptions")
        self.stack[-1] = v.noted(v.EXCEPTION | v.NONE, self.index)

    def build_dict(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        if effect.pops and effect.pops[-1].role == "keys" and v.length_if_all(inputs[-1], v.OBJECT) != arg:
            raise Violation("kind", f"{self.op.name} needs a tuple of {arg} keys")

    def build_template(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        strings, fields = v.length_if_all(inputs[0], v.STR), v.length_if_all(inputs[1], v.INTERPOLATION)
        if fields is None or strings != fields + 1:
            raise Violation("kind", "a template needs a tuple of interpolations, and one of strings that is one longer")

    def match_class(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        if v.length_if_all(inputs[-1], v.STR) is None:
            raise Violation("kind", f"{self.op.name} needs a tuple of attribute names")

    def make_type_object(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        if effect.detail == "TypeAliasType" and not v.is_tuple_of(inputs[0], v.STR, v.TUPLE | v.NONE, v.FUNCTION):
            raise Violation("kind", "a type alias needs a tuple of its name, its parameters and a function")

    def keyword_names(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        _check_keywords(self.constant(arg), self.code.args[self.index + 1])

    def call(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        if effect.pops[-1].role == "keyword_names":
            _check_keywords(inputs.pop(), arg)
        if not (inputs[0] | inputs[1]) & v.NOTE:
            return
        callee, *arguments = (value for value in inputs if value != v.NULL)
        code = self._code_of(callee) if callee & v.FUNCTION else None
        if code is None:
            return
        for value, kind in zip(arguments, _trusted_arguments(code), strict=False):
            if value & v.KINDS != kind:
                raise Violation("kind", f"{code.co_name} trusts its argument to be {v.in_words(kind)}")
        if code.co_flags & _GENERATOR:
            self.stack[-1] = v.ITERATOR

    def make_function(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        code = self._code_of(inputs[-1])
        if code is None:
            raise Violation("closure", f"{self.op.name} needs one constant as its code, to check the closure")
        self.stack[-1] = inputs[-1] & v.NOTE | v.FUNCTION | (v.UNFINISHED if code.co_freevars else 0)
        self.set_function_attribute(arg, effect, inputs)
        if self.stack[-1] & v.UNFINISHED and self.op.operand is not Operand.NONE:
            raise Violation("closure", f"{code.co_name} has free variables but gets no closure")

    def set_function_attribute(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        for slot, value in zip(effect.pops, inputs, strict=True):
            if slot.role == "closure":
                code = self._code_of(self.stack[-1])
                if code is None:
                    raise Violation("closure", "a closure is given to a function whose code is not known")
                if v.length_if_all(value, v.CELL) != len(code.co_freevars):
                    raise Violation("closure", f"{code.co_name} needs a tuple of {len(code.co_freevars)} cells")
                self.stack[-1] &= ~v.UNFINISHED
            elif slot.role == "annotations" and value & v.TUPLE:
                length = v.length_if_all(value, v.OBJECT)
                if length is None or length % 2:
                    raise Violation("kind", "annotations need a tuple in which names and values alternate")

    def make_generator(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        if self.index != self.generator:
            raise Violation("generator", f"{self.op.name} needs a generator or coroutine flag, and comes once")

    def suspend(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        if not self.code.flags & _RESUMABLE:
            raise Violation("generator", f"{self.op.name} needs a generator or coroutine flag")
        if not (VERSION.throw_reads_send and self.effect(self.index + 1).detail == "delegate"):
            return
        if target := send_target(self.code, self.index):  # if the delegate ends, `throw()` goes there
            self._reach(target, [*self.stack[:-2], v.OBJECT])
            return
        fault = Violation("sequence", "the yield of a `yield from` or `await` must follow a SEND that jumps near")
        self._repair(_mending.repeat_send, fault)

    def advance(self, arg: int, effect: Effect, inputs: list[int]) -> None:
        """An unboxed index makes the interpreter take the slot below for a sequence; NULL, for an iterator."""
        if len(effect.peeks) == 2:
            iterator, index = inputs[0] & v.KINDS, inputs[1]
            if index & v.INDEX:
                paired = bool(iterator & v.INDEXED) and not iterator & ~(v.INDEXED | v.ITERATOR)
            else:
                paired = iterator == v.ITERATOR or effect.action is Action.SEND
            if not paired:
                raise Violation("kind", f"{self.op.name} needs both results of GET_ITER, or an iterator and NULL")


Rule = Callable[[Frame, int, Effect, list[int]], None]

RULES: dict[Action, Rule] = {
    Action.LOAD_CONSTANT: Frame.load_constant,
    Action.LOAD_LOCAL: Frame.load_local,
    Action.STORE_LOCAL: Frame.store_local,
    Action.LOCAL_PAIR: Frame.local_pair,
    Action.DELETE_LOCAL: Frame.clear_local,
    Action.SAVE_LOCAL: Frame.clear_local,
    Action.MAKE_CELL: Frame.make_cell,
    Action.COPY_FREE_VARIABLES: Frame.copy_free_variables,
    Action.LOAD_CLOSURE: Frame.use_cell,
    Action.LOAD_CELL: Frame.use_cell,
    Action.STORE_CELL: Frame.use_cell,
    Action.DELETE_CELL: Frame.use_cell,
    Action.LOAD_NAME_OR_CELL: Frame.use_cell,
    Action.LOAD_NAME: Frame.use_name,
    Action.STORE_NAME: Frame.use_name,
    Action.COMPARE: Frame.compare,
    Action.BUILD_TUPLE: Frame.build_tuple,
    Action.BUILD_LIST: Frame.build_list,
    Action.BUILD_DICT: Frame.build_dict,
    Action.BUILD_TEMPLATE: Frame.build_template,
    Action.APPEND: Frame.add_to_container,
    Action.EXTEND: Frame.add_to_container,
    Action.MERGE_EXCEPTION_GROUP: Frame.merge_exception_group,
    Action.MATCH_CLASS: Frame.match_class,
    Action.MAKE_TYPE_OBJECT: Frame.make_type_object,
    Action.KEYWORD_NAMES: Frame.keyword_names,
    Action.CALL: Frame.call,
    Action.MAKE_FUNCTION: Frame.make_function,
    Action.SET_FUNCTION_ATTRIBUTE: Frame.set_function_attribute,
    Action.MAKE_GENERATOR: Frame.make_generator,
    Action.YIELD: Frame.suspend,
    Action.NEXT: Frame.advance,
    Action.SEND: Frame.advance,
}


def _check_keywords(names: int, argument_count: int) -> None:
    length = v.length_if_all(names, v.STR) if names & v.KINDS == v.TUPLE else None
    if length is None or length > argument_count:
        raise Violation("keywords", f"the keyword names must be a tuple of at most {argument_count} strings")


def _trusted_arguments(code: CodeType) -> list[int]:
    """Return the kinds that a function made by the compiler takes its arguments for, without checking."""
    first = code.co_varnames[0] if code.co_argcount else ""
    if first == ".0":  # a comprehension, which may or may not call `iter` itself
        actions = (NUMBERED[number].action for number in code.co_code[::2] if number in NUMBERED)
        loops_at_once = next((action for action in actions if action in _ITERATING), None) is Action.NEXT
        return [v.ITERATOR] if loops_at_once else []
    if first == ".defaults":  # the type parameters of a function, which get its defaults of either sort or both
        flags = (each.arg for each in decode(code).instructions if each.op.action in _MAKING_FUNCTIONS)
        has_keyword_defaults = any(flag & _KEYWORD_DEFAULTS for flag in flags)
        return [v.TUPLE, v.DICT][-code.co_argcount :] if has_keyword_defaults else [v.TUPLE]
    return []
