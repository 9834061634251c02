"""The error for code that breaks one of the interpreter's unchecked assumptions."""

from clew.errors import ClewError


class BytecodeError(ClewError, ValueError, RuntimeError):
    """Code that cannot be decoded, assembled or safely run. `rule` names the rule that it breaks.

    PyPI `bytecode` raises `ValueError` for some of these faults and `RuntimeError` for others, so this is both.
    """

    def __init__(self, rule: str, problem: str, listing: str = "") -> None:
        super().__init__(rule, problem, listing)
        self.rule = rule
        self.problem = problem
        self.listing = listing

    def __str__(self) -> str:
        return f"{self.problem} [{self.rule}]\n{self.listing}".rstrip()
