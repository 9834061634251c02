"""Oracles in installed libraries, which are found by what they do."""

from tests.checked.project import Project

MATCHERS = """
    class Mismatch(AssertionError):
        pass
    def _complain(text):
        raise Mismatch(text)
    def plain(actual, expected):
        assert actual == expected
    def by_class(actual, expected):
        if actual != expected:
            raise Mismatch(actual)
    def by_helper(actual, expected):
        if not actual == expected:
            _complain("differs")
    class Comparing:
        def equals(self, expected):
            if self.actual != expected:
                return self.report()
            return self
    class That(Comparing):
        def __init__(self, actual, is_soft=False):
            self.actual, self.is_soft = actual, is_soft
        def report(self):
            if self.is_soft:
                return self
            raise AssertionError(self.actual)
    def validates(actual):
        assert actual is not None
        if actual < 0:
            raise ValueError(actual)
"""
WAYS = ["plain({}, 1)", "by_class({}, 1)", "by_helper({}, 1)", "That({}).equals(1)", "validates({})"]
SUBJECT = "import matchers\n" + "".join(f"def f{at}():\n    return 1\n" for at in range(len(WAYS)))
SUBJECT += "def careful():\n    value = 1\n    matchers.plain(value, 1)\n"
TESTS = "import matchers, subject\ndef test_careful():\n    subject.careful()\n"
TESTS += "".join(f"def test_{at}():\n    matchers.{way.format(f'subject.f{at}()')}\n" for at, way in enumerate(WAYS))


def test_a_library_that_would_raise_an_assertion_error_checks_for_a_test_alone(tmp_path):
    project = Project(tmp_path, {"site-packages/matchers.py": MATCHERS, "subject.py": SUBJECT, "test_it.py": TESTS})
    report = project.measure("--checked=subject", "-o", "pythonpath=site-packages")
    assert report["files"]["subject.py"]["unchecked"] == [11, 13, 14]
    assert report["tests_checking_nothing"] == ["test_it.py::test_4", "test_it.py::test_careful"]


def test_a_value_for_which_a_library_leaves_an_attribute_alone_is_checked(tmp_path):
    library = """
        class Refusal:
            status = 401
        def refuse(challenge):
            refusal = Refusal()
            if not challenge:
                refusal.status = 403
            return refusal
    """
    tests = "import web, subject\ndef test():\n    assert web.refuse(subject.challenge()).status == 401\n"
    files = {
        "site-packages/web.py": library,
        "subject.py": "def challenge():\n    return 'Bearer'",
        "test_it.py": tests,
    }
    report = Project(tmp_path, files).measure("--checked=subject", "-o", "pythonpath=site-packages")
    assert report["files"]["subject.py"]["checked"] == [1, 2]
