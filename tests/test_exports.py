"""The packages that load their names late."""

import pytest


@pytest.mark.parametrize("name", ["bytecode", "cfg", "flags"])
def test_a_module_of_bytecode_can_be_the_first_import(project, name):
    ended = project.python("-c", f"import clew.bytecode.{name}; from clew.bytecode import Bytecode, verify")
    assert (ended.returncode, ended.stderr) == (0, "")
