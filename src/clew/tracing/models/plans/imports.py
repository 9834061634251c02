"""What an import reads besides the name of its module."""

import sys

from clew.tracing.engine import Mark, read
from clew.tracing.models.names import attribute
from clew.tracing.models.plans import files
from clew.tracing.models.plans.accesses import imported


def inputs(path: str, is_traced: bool) -> Mark:
    """The program may have written the file, or led the way to it. A library may take settings from the environment."""
    found = read(vars(sys).get("path")) | files.writes_to(path)
    return found if is_traced else found | read(attribute(imported("os", "environ"), "_data"))
