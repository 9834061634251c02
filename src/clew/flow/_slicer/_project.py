"""The files that a slice may enter: a first one, and those of its project that imports lead to."""

import ast
import builtins
import sys
import tokenize
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from clew.errors import ClewError
from clew.flow._chains import Chains
from clew.flow._syntax import walk

_MOST_IMPORTED_LINES = 100_000


class Module:
    """A source file, or a package that is only a folder."""

    def __init__(self, name: str, path: Path | None, tree: ast.Module, folder: Path | None) -> None:
        self.is_first = False
        self.name = name
        self.path = path
        self.tree = tree
        self.folder = folder
        """Where its submodules are, if it is a package."""

    @cached_property
    def chains(self) -> Chains:
        try:
            return Chains(self.tree)
        except SyntaxError as error:
            error.filename = None if self.is_first else str(self.path)
            raise

    def absolute(self, node: ast.ImportFrom) -> str:
        """Return the module that a `from` names. One that lies above the project keeps its dots."""
        package = self.name.split(".")[: None if self.folder else -1]
        if node.level > len(package):
            return "." * node.level + (node.module or "")
        base = package[: len(package) - node.level + 1] if node.level else []
        return ".".join([*base, *filter(None, [node.module])])


class Project:
    """The modules, and what their text shows before any of it is interpreted."""

    def __init__(self, tree: ast.Module, path: Path | None) -> None:
        self.modules: dict[str, Module | None] = {}
        self.skipped: dict[str, str] = {}
        """The project's modules that are not followed, each with the reason."""
        self.statements = 0
        self.members: set[str] = set()
        """The names that classes define."""
        self.loaded: set[str] = set()
        self.assigned: set[str] = set()
        self.deleted: set[str] = set()
        """The attributes that some statement mentions, assigns, and deletes. `delattr` adds "*"."""
        self.captures_output = False
        self._roots: list[Path] = []
        self._only: str | None = None
        self._lines = 0
        self._defined: dict[ast.ClassDef, set[str]] = {}
        self.main = self._place(tree, path.resolve()) if path else Module("__main__", None, tree, None)
        self.main.is_first = True
        self._unread = deque([self.main])
        while self._unread:
            self._survey(self._unread.popleft())

    def _place(self, tree: ast.Module, path: Path) -> Module:
        """Name the first file after the packages around it, and find where its imports are looked up."""
        root = path.parent
        while (root / "__init__.py").is_file() and root.parent != root:
            root = root.parent
        is_package = path.name == "__init__.py"
        name = ".".join((path.parent if is_package else path.with_suffix("")).relative_to(root).parts)
        if root.name in ("site-packages", "dist-packages") or (root / "os.py").is_file():
            self._roots, self._only = [root], name.partition(".")[0]  # Its neighbours are other projects.
        else:
            above = [folder for folder in (root, *root.parents) if (folder / "pyproject.toml").is_file()][:1]
            self._roots = [root, *above, *(folder / "src" for folder in above), path.parent]
        main = self.modules[name] = Module(name, path, tree, path.parent if is_package else None)
        return main

    @property
    def is_installed(self) -> bool:
        """Whether the first file is a module of an installed package or of the standard library, and so is imported."""
        return self._only is not None and not self.main.name.endswith("__main__")

    def find(self, name: str) -> Module | None:
        """Return the project's module that has an absolute name."""
        if name not in self.modules:
            self.modules[name] = self._search(name)
        return self.modules[name]

    def is_sure_to_define(self, cls: ast.ClassDef, name: str | None) -> bool:
        """Say whether a class has an attribute of its own for as long as it lives."""
        if cls not in self._defined:
            names = {getattr(node, "name", None) for node in cls.body}
            names |= {getattr(target, "id", None) for node in cls.body for target in getattr(node, "targets", ())}
            is_safe = "*" not in self.deleted and not any(isinstance(node, ast.Delete) for node in cls.body)
            # Private names of different classes share a field.
            plain = {one for one in names if one and (one[:2] != "__" or one[-2:] == "__")}
            self._defined[cls] = plain - self.deleted if is_safe else set()
        return name in self._defined[cls]

    def _search(self, name: str) -> Module | None:
        above, _, last = name.rpartition(".")
        if above:
            folders = [package.folder] if (package := self.find(above)) and package.folder else []
        elif not name or name in sys.builtin_module_names or self._only not in (None, name):
            folders = []
        else:  # Only what lies beside a script comes before the standard library.
            folders = self._roots[:1] if name in sys.stdlib_module_names else self._roots
        for folder in folders:
            for path, inside in ((folder / last / "__init__.py", folder / last), (folder / f"{last}.py", None)):
                if path.is_file():
                    return self.main if path == self.main.path else self._read(name, path, inside)
        for folder in folders if name not in sys.stdlib_module_names else ():
            if any((folder / last).glob("*.py")):
                return Module(name, None, ast.Module([], []), folder / last)
        return None

    def _read(self, name: str, path: Path, folder: Path | None) -> Module | None:
        if self._lines > _MOST_IMPORTED_LINES:
            self.skipped[name] = f"imports are followed for {_MOST_IMPORTED_LINES:,} lines"
            return None
        try:
            with tokenize.open(path) as file:
                text = file.read()
            module = Module(name, path, ast.parse(text, path), folder)
        except (OSError, SyntaxError, ValueError, RecursionError) as error:  # The program may never import it.
            self.skipped[name] = str(ClewError.in_source(path.name, error))
            return None
        self._lines += text.count("\n")
        self._unread.append(module)
        return module

    def _survey(self, module: Module) -> None:
        for node in walk(module.tree):
            if isinstance(node, ast.stmt):
                self.statements += 1
                self._survey_statement(module, node)
            elif type(node) is ast.Attribute:
                if type(node.ctx) is not ast.Load:
                    (self.assigned if type(node.ctx) is ast.Store else self.deleted).add(node.attr)
                    self.captures_output |= node.attr == "stdout"
                self.loaded.add(node.attr)
                self.captures_output |= node.attr == "redirect_stdout"
            elif type(node) is ast.Constant:
                self.captures_output |= type(node.value) is str and node.value in ("stdout", "sys.stdout")
            elif type(node) is ast.Name and node.id == "delattr":
                self.deleted.add("*")

    def _survey_statement(self, module: Module, node: ast.stmt) -> None:
        if isinstance(node, ast.Import):
            for alias in node.names:
                self.find(alias.name)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                self.find(f"{module.absolute(node)}.{alias.name}")
                self.captures_output |= alias.name == "redirect_stdout"
        elif isinstance(node, ast.ClassDef):
            self.members.update(_bound_within(node))


def _bound_within(cls: ast.ClassDef) -> Iterator[str]:
    stack: list[ast.AST] = [*cls.body]
    while stack:
        node = stack.pop()
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.alias):
            yield getattr(node, "asname", None) or node.name
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        else:
            stack += ast.iter_child_nodes(node)


def is_built_in(name: str) -> bool:
    return name in vars(builtins) and name not in ("_", "__doc__", "__name__", "__package__")
