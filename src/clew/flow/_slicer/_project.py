"""The files that a slice may enter: a first one, and those of its project that imports lead to."""

import ast
import sys
import tokenize
from collections import deque
from functools import cached_property
from pathlib import Path

from clew.errors import ClewError
from clew.flow._chains import Chains
from clew.flow._slicer._survey import Survey, is_built_in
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

    @cached_property
    def imports(self) -> list[ast.Import | ast.ImportFrom]:
        return [node for node in walk(self.tree) if isinstance(node, ast.Import | ast.ImportFrom)]

    @cached_property
    def lineages(self) -> dict[ast.ClassDef, set[ast.ClassDef]]:
        """The top-level classes whose bases are all among them, each with itself and its ancestors."""
        found: dict[ast.ClassDef, set[ast.ClassDef]] = {}
        for cls in self.tree.body:
            if isinstance(cls, ast.ClassDef) and not (cls.keywords or cls.decorator_list):
                bases = [base for base in map(self._definition, cls.bases) if base != "object"]
                if len(
                    known := [found[base] for base in bases if isinstance(base, ast.ClassDef) and base in found]
                ) == len(bases):
                    found[cls] = {cls}.union(*known)
        return found

    def named(self, expression: ast.expr) -> ast.ClassDef | str | None:
        """Return the class of `lineages`, or the name of the built-in, that an expression is sure to be."""
        found = self._definition(expression)
        return found if isinstance(found, str) or (isinstance(found, ast.ClassDef) and found in self.lineages) else None

    def _definition(self, name: ast.expr) -> ast.AST | str | None:
        if not isinstance(name, ast.Name):
            return None
        sites = {binding.site for use in self.chains.uses.get(name, ()) for binding in self.chains.sources(use)}
        if sites:
            return sites.pop() if len(sites) == 1 else None
        return name.id if is_built_in(name.id) else None

    def library_of(self, call: ast.AST | None) -> str | None:
        """Return the top-level package from which a call takes its callee, if it names one."""
        callee = getattr(call, "func", call)
        while isinstance(callee, ast.Attribute):
            callee = callee.value
        return self._packages.get(callee.id) if isinstance(callee, ast.Name) else None

    @cached_property
    def _packages(self) -> dict[str, str]:
        found = {}
        for node in self.imports:
            for alias in node.names:
                source = self.absolute(node) if isinstance(node, ast.ImportFrom) else alias.name
                found[alias.asname or alias.name.partition(".")[0]] = source.partition(".")[0]
        return found

    def absolute(self, node: ast.ImportFrom) -> str:
        """Return the module that a `from` names. One that lies above the project keeps its dots."""
        package = self.name.split(".")[: None if self.folder else -1]
        if node.level > len(package):
            return "." * node.level + (node.module or "")
        base = package[: len(package) - node.level + 1] if node.level else []
        return ".".join([*base, *filter(None, [node.module])])


class Project:
    """The modules, which are all found before any is interpreted."""

    def __init__(self, tree: ast.Module, path: Path | None) -> None:
        self.modules: dict[str, Module | None] = {}
        self.skipped: dict[str, str] = {}
        """The project's modules that are not followed, each with the reason."""
        self.survey = Survey()
        self._roots: list[Path] = []
        self._only: str | None = None
        self._lines = 0
        self.main = self._place(tree, path.resolve()) if path else Module("__main__", None, tree, None)
        self.main.is_first = True
        self._unread = deque([self.main])
        while self._unread:
            self._follow(self._unread.popleft())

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

    def _follow(self, module: Module) -> None:
        self.survey.add(module.tree)
        for node in module.imports:
            for alias in node.names:
                self.find(f"{module.absolute(node)}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name)
