"""Compare `clew.scopes` with CPython's own symbol tables.

The tables describe what the compiler does, so both sides are brought to one shape: a tree of blocks in which
comprehensions are merged into their parent where CPython inlines them, and annotations are pooled.
"""

import _symtable as raw  # `symtable` hides whether a name is a cell.
import ast
import symtable
from collections import Counter

from clew.scopes import Binding, Kind, resolve

INLINES_COMPREHENSIONS = not symtable.symtable("[x for x in y]", "", "exec").get_children()
BINDINGS = {
    raw.LOCAL: Binding.LOCAL,
    raw.CELL: Binding.CELL,
    raw.FREE: Binding.FREE,
    raw.GLOBAL_IMPLICIT: Binding.GLOBAL,
    raw.GLOBAL_EXPLICIT: Binding.GLOBAL,
}
HIDDEN = {"__classdict__", "__conditional_annotations__", "__type_params__"}
LABELS = {"<lambda>": "lambda", **{f"<{name}>": name for name in ("listcomp", "setcomp", "dictcomp", "genexpr")}}


def differences(source):
    """Return the facts that only one side states, as (side, path of the block, name, fact)."""
    theirs = Counter(_table_facts(raw.symtable(source, "<source>", "exec"), ()))
    scopes = resolve(ast.parse(source))
    ours = Counter(_scope_facts(scopes.module, ()))
    # The module's table also lists what any scope declares global.
    ours |= Counter({((), name, "mentioned") for scope in scopes.all for name in scope.declared_global})
    return [("symtable", *fact) for fact in theirs - ours] + [("clew", *fact) for fact in ours - theirs]


def _is_hidden(name):
    return name in HIDDEN or name.startswith(".")


def _table_facts(table, path):
    for name, flags in table.symbols.items():
        if _is_hidden(name):
            continue
        binding = BINDINGS[flags >> raw.SCOPE_OFF & raw.SCOPE_MASK]
        if not path:
            if flags & (raw.DEF_BOUND | raw.USE | raw.DEF_GLOBAL):
                yield path, name, "mentioned"
            continue
        yield path, name, binding.name
        for fact, flag in (("bound", raw.DEF_BOUND), ("parameter", raw.DEF_PARAM)):
            if flags & flag:
                yield path, name, fact
    pooled = set()
    for child in table.children:
        if child.name == "__annotate__" and ".format" in child.symbols:
            pooled.update(_table_facts(child, (*path, "annotations")))
        else:
            yield from _table_facts(child, (*path, (LABELS.get(child.name, child.name), child.lineno)))
    yield from pooled


def _is_inlined(scope):
    if not INLINES_COMPREHENSIONS or scope.kind is not Kind.COMPREHENSION or isinstance(scope.node, ast.GeneratorExp):
        return False
    return not _sees_class(scope.parent)


def _sees_class(scope):
    annotation_kinds = (Kind.TYPE_PARAMETERS, Kind.TYPE_VARIABLE, Kind.TYPE_ALIAS, Kind.ANNOTATIONS)
    return scope.kind in annotation_kinds and (scope.parent.kind is Kind.CLASS or _sees_class(scope.parent))


def _block(scope):
    """Return the scopes that share the table of `scope`, in the order of merging, and those that hang from it."""
    members, children = [scope], []
    for child in scope.children:
        if _is_inlined(child):
            more_members, more_children = _block(child)
            members += more_members
            children += more_children
        elif child.evaluated:
            children.append(child)
    return members, children


def _scope_facts(scope, path):
    members, children = _block(scope)
    seen = set()
    for member in members:
        mentioned = member.read | member.bound
        declared = member.declared_global | member.declared_nonlocal
        handed_down = {name for child in member.children if child in children for name in child.free} & {*member.free}
        for name in (mentioned | declared | handed_down) - seen:
            if _is_hidden(name):
                continue
            if not path:
                if name in mentioned:
                    yield path, name, "mentioned"
                    seen.add(name)
                continue
            seen.add(name)
            yield path, name, _compiled_binding(name, member, members, children, name in mentioned | declared).name
            if name in member.bound:
                yield path, name, "bound"
            if name in member.parameters:
                yield path, name, "parameter"
    pooled = set()
    for child in children:
        if child.kind is Kind.ANNOTATIONS:
            pooled.update(_scope_facts(child, (*path, "annotations")))
        else:
            name = child.name.removeprefix("<generic parameters of ").removesuffix(">")
            yield from _scope_facts(child, (*path, (LABELS.get(child.name, name), child.node.lineno)))
    yield from pooled


def _compiled_binding(name, member, members, children, mentioned):
    binding = member.binding(name) if mentioned else Binding.FREE
    if binding is Binding.LOCAL and member.owner(name) is not member:
        return Binding.GLOBAL  # A class's variable, seen from an annotation: its dictionary is tried, then globals.
    if binding is Binding.FREE and name == "__class__" and member is not members[0] and members[0].kind is Kind.CLASS:
        return Binding.GLOBAL  # An inlined comprehension cannot reach the cell, which would be empty.
    if binding in (Binding.LOCAL, Binding.CELL) and member.kind is not Kind.CLASS:
        return Binding.CELL if any(child.free.get(name) in members for child in children) else Binding.LOCAL
    return binding
