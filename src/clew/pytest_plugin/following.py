"""Follow values through pytest: from fixtures and parameters to the tests that use them."""

from collections.abc import Generator, Iterable
from types import MethodType
from typing import Any

import pytest

from clew.checked import oracles
from clew.checked.recorder import Recorder
from clew.pytest_plugin import internals
from clew.tracing import Mark
from clew.tracing.models.names import is_traced

_DEEPEST_DECORATION = 20


class Following:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder, self._tracer = recorder, recorder.tracer
        self._fixtures: dict[str, dict[object, Mark]] = {}
        """What made the value of each fixture that is set up, by name: one may override another, and use it."""

    def _fixture(self, name: str) -> Mark:
        made = Mark()
        for mark in self._fixtures.get(name, {}).values():
            made |= mark
        return made

    def _expect(self, function: Any, marks: dict[str, Mark]) -> None:
        """Give the marks to the outermost traced function of a stack of decorators."""
        for _ in range(_DEEPEST_DECORATION):
            function = function.__func__ if type(function) is MethodType else function
            if is_traced(function):
                self._tracer.expect(function, tuple(marks), tuple(marks.values()))
                return
            function = getattr(function, "__wrapped__", None) or getattr(
                getattr(function, "hypothesis", None), "inner_test", None
            )

    @staticmethod
    def _parameters(node: pytest.Item, name: str) -> Mark:
        """Return what made the values that `parametrize` gives to an argument."""
        made = oracles.generated_parameters(getattr(node, "originalname", ""), name)
        for marker in node.iter_markers("parametrize"):
            given = dict(zip(("argnames", "argvalues"), marker.args, strict=False)) | dict(marker.kwargs)
            names: Iterable[str] = given["argnames"]
            if name in (map(str.strip, names.split(",")) if isinstance(names, str) else names):
                made |= oracles.parameters(given["argvalues"])
        return made

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_fixture_setup(self, fixturedef: "pytest.FixtureDef[Any]", request: Any) -> Generator[None, Any, Any]:
        __tracebackhide__ = True
        parameters = Mark()
        if hasattr(request, "param"):
            parameters = oracles.parameters(fixturedef.params) | self._parameters(
                internals.requesting_item(request), fixturedef.argname
            )
        marks = {name: parameters if name == "request" else self._fixture(name) for name in fixturedef.argnames}
        self._expect(fixturedef.func, marks)
        self._tracer.take_outcome()
        value = yield
        # If traced code asked for the fixture, the value has gone to that.
        made = self._tracer.take_outcome() | self._tracer.current()[1]
        if not made:  # an untraced fixture may make anything of what it is given
            for mark in (parameters, *marks.values()):
                made |= mark
        self._fixtures.setdefault(fixturedef.argname, {})[fixturedef] = made
        if internals.is_log_fixture(value):
            oracles.log_fixtures[:] = [value]
        if fixturedef.scope != "function":
            oracles.keep_state()
        return value

    def pytest_fixture_post_finalizer(self, fixturedef: "pytest.FixtureDef[Any]") -> None:
        self._fixtures.get(fixturedef.argname, {}).pop(fixturedef, None)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        __tracebackhide__ = True
        if isinstance(item, pytest.Function):
            self._expect(item.obj, {name: self._fixture(name) for name in internals.argument_names(item)})
        self._tracer.take_outcome()
        try:
            return (yield)
        finally:  # a model cannot hand a mark to `getfixturevalue`, so what it fetched gets the benefit of the doubt
            while oracles.requested_fixtures:
                self._recorder.count_as_checked(self._fixture(oracles.requested_fixtures.pop()))
