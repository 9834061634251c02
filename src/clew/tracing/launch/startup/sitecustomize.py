"""Traces a Python that a traced program has started, and leaves its environment, path and modules as they would be.

Any version of Python may come to import this.
"""

import os
import sys

_HERE = os.path.dirname(__file__)


def _trace(journal: str) -> None:
    modules, path = set(sys.modules), sys.path[:]

    def forget_modules() -> None:
        sys.path[:] = path
        for name in set(sys.modules) - modules:
            del sys.modules[name]

    try:
        sys.path.append(os.path.normpath(os.path.join(_HERE, *[os.pardir] * 4)))
        from clew.collector import starting

        with starting():
            from clew.tracing.launch.child import inherit

            inherit(journal, forget_modules)
    except Exception:  # it is another build of Python, or the run is over
        forget_modules()


def _is_wanted() -> bool:
    """Clew cannot trace itself."""
    words = getattr(sys, "orig_argv", ["clew"])
    program = words[: len(words) - len(sys.argv) + 1]
    names = {os.path.basename(each).replace(".exe", "") for each in program}
    is_clew = "clew" in names or ("pytest" in names and any(each.startswith(("--checked", "--why")) for each in words))
    return not (is_clew or sys.flags.inspect or "from multiprocessing.resource_tracker" in program[-1])


sys.path[:] = [each for each in sys.path if each != _HERE]
_path = os.environ.pop("PYTHONPATH", "").split(os.pathsep)
if _path != [_HERE]:
    os.environ["PYTHONPATH"] = os.pathsep.join(each for each in _path if each != _HERE)
_journal = os.environ.pop("CLEW_JOURNAL", "")
_own = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError:
    sys.modules[__name__] = _own
finally:
    if _journal and _is_wanted():
        _trace(_journal)
