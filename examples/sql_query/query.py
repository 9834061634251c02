"""A query layer that turns lambdas into parameterised SQL.

    adults = Query(connection, "people").where(lambda row: row.age > limit and row.city in cities)
    adults.select(lambda row: (row.name, row.age + 1)).rows()

Whatever does not mention the row is evaluated in Python each time the query runs, and becomes a parameter. The rest
must have an exact counterpart in SQL, NULL aside: that follows SQL's rules except under `==`, `!=` and `is`.
"""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from clew import expr as e

COMPARISONS = {"==": "IS", "!=": "IS NOT", "<": "<", "<=": "<=", ">": ">", ">=": ">="}


def quote(name: str) -> str:
    # SQLite would take a double-quoted name that matches no column for a string.
    return "`" + name.replace("`", "``") + "`"


class Translator:
    """Writes the SQL for one lambda, and appends its parameters to `parameters`."""

    def __init__(self, function: e.Function, parameters: list[object]) -> None:
        if len(function.parameters) != 1:
            raise ValueError("a query's lambda takes one parameter, the row")
        self.row = e.Variable(function.parameters[0].name)
        self.parameters = parameters

    def is_known(self, node: e.Expr) -> bool:
        return self.row not in e.walk(node)

    def bind(self, value: object) -> str:
        self.parameters.append(value)
        return "?"

    def condition(self, node: e.Expr) -> str:
        """Return SQL that is true when `node` is."""
        match node:
            case _ if self.is_known(node):
                return self.bind(bool(e.to_function(node)()))
            case e.And(operands) | e.Or(operands):
                return "(" + f" {type(node).__name__.upper()} ".join(map(self.condition, operands)) + ")"
            case e.Unary("not", operand):
                return f"(NOT {self.condition(operand)})"
            case e.Compare(left, operators, rights):
                return "(" + " AND ".join(map(self.comparison, [left, *rights], operators, rights)) + ")"
            case e.Call(e.Attribute(text, "startswith"), [prefix], []):
                return f"(instr({self.value(text)}, {self.value(prefix)}) = 1)"
        return f"(coalesce({self.value(node)}, 0) NOT IN (0, ''))"

    def comparison(self, left: e.Expr, operator: str, right: e.Expr) -> str:
        if operator in COMPARISONS:
            return f"{self.value(left)} {COMPARISONS[operator]} {self.value(right)}"
        if operator in ("is", "is not") and right == e.Constant(None):
            return f"{self.value(left)} {operator.upper()} NULL"
        if operator in ("in", "not in") and self.is_known(right):
            items = e.to_function(right)()
            if not isinstance(items, str | bytes):
                return f"{self.value(left)} {operator.upper()} ({', '.join(map(self.bind, items))})"
        raise self.unsupported(e.Compare(left, [operator], [right], position=right.position))

    def value(self, node: e.Expr) -> str:
        """Return SQL that has the value of `node`."""
        match node:
            case _ if self.is_known(node):
                return self.bind(e.to_function(node)())
            case e.Attribute(self.row, column):
                return quote(column)
            case e.Binary("+" | "-" | "*" as operator, left, right):
                return f"({self.value(left)} {operator} {self.value(right)})"
            case e.Binary("/", left, right):
                return f"(CAST({self.value(left)} AS REAL) / {self.value(right)})"
            case e.Unary("-", operand):
                return f"(- {self.value(operand)})"
            case e.If(test, then, otherwise):
                return f"(CASE WHEN {self.condition(test)} THEN {self.value(then)} ELSE {self.value(otherwise)} END)"
            case e.Call(e.Global("len"), [text], []):
                return f"length({self.value(text)})"
            case e.FString(parts) if not any(isinstance(p, e.Formatted) and (p.conversion or p.spec) for p in parts):
                return (
                    "('' || "
                    + " || ".join(self.value(p.value if isinstance(p, e.Formatted) else p) for p in parts)
                    + ")"
                )
            case e.Compare() | e.Unary("not"):
                return self.condition(node)
        raise self.unsupported(node)

    def unsupported(self, node: e.Expr) -> ValueError:
        return ValueError(f"line {node.position.line if node.position else '?'}: there is no SQL for {node!r}")


@dataclass(frozen=True)
class Query:
    """A SELECT on one table. `+` is for numbers; an f-string joins text."""

    connection: sqlite3.Connection
    table: str
    filters: tuple[e.Function, ...] = ()
    projection: e.Function | None = None

    def where(self, predicate: Callable[[Any], object]) -> "Query":
        return replace(self, filters=(*self.filters, e.from_function(predicate)))

    def select(self, projection: Callable[[Any], object]) -> "Query":
        return replace(self, projection=e.from_function(projection))

    def sql(self) -> tuple[str, list[object]]:
        """Return the statement and its parameters, as the lambdas' variables stand now."""
        parameters: list[object] = []
        columns = ["*"]
        if self.projection:
            body = self.projection.body
            columns = [
                *map(Translator(self.projection, parameters).value, body.items if isinstance(body, e.Tuple) else [body])
            ]
        conditions = [Translator(each, parameters).condition(each.body) for each in self.filters]
        where = f" WHERE {' AND '.join(conditions)}" if conditions else ""
        return f"SELECT {', '.join(columns)} FROM {quote(self.table)}{where}", parameters

    def rows(self) -> list[tuple[Any, ...]]:
        return self.connection.execute(*self.sql()).fetchall()
