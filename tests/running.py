"""Run programs plainly and under `clew slice`, in a directory of their own."""

import json
import os
import subprocess
import sys
import textwrap


class Project:
    def __init__(self, directory):
        self.directory = directory

    def write(self, text, name="main.py"):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode())
        return path

    def python(self, *arguments, env=None, **options):
        environment = {**os.environ, "NO_COLOR": "", "FORCE_COLOR": "", **(env or {})}
        return subprocess.run(
            [sys.executable, *arguments],
            cwd=self.directory,
            env={name: value for name, value in environment.items() if value},
            capture_output=True,
            encoding="utf-8",
            timeout=300,
            **options,
        )

    def clew(self, *arguments, **options):
        return self.python("-m", "clew", *arguments, **options)

    def slice(self, *arguments, status=0, **options):
        """Return the slice as JSON."""
        ended = self.clew("slice", "--format", "json", "-o", "slice.json", *arguments, **options)
        assert ended.returncode == status, ended.stderr
        return json.loads((self.directory / "slice.json").read_text())

    def lines(self, *arguments, **options):
        """Slice main.py, and return its lines."""
        return self.slice(*arguments, "main.py", **options)["files"]["main.py"]["lines"]

    def refusal(self, *arguments):
        """Return the one line with which `clew slice` refuses."""
        ended = self.clew("slice", *arguments)
        assert ended.returncode == 2
        (line,) = ended.stderr.splitlines()
        return line
