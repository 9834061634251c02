"""Run a command in a console of its own on Windows, as from a prompt, and read the screen afterwards."""

import ctypes
import json
import os
import signal
import subprocess
import sys
import time
from typing import NamedTuple

_MOST_CHARACTERS = 1 << 16


class Shown(NamedTuple):
    status: int
    screen: str
    """With one space for each run of them, as a row is padded."""


def in_console(directory, *arguments, ending=None, errors="CONOUT$"):
    """Run Python with some arguments. Its `ending`, "Ctrl-C" or "kill", comes once it has made a file named `ready`."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONIOENCODING"}
    ended = subprocess.run(
        [sys.executable, __file__, json.dumps([arguments, ending, errors])],
        cwd=directory,
        env=environment | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        creationflags=subprocess.CREATE_NO_WINDOW,
        input=b"",
        stdout=subprocess.PIPE,
        timeout=600,
        check=True,
    )
    return Shown(*json.loads(ended.stdout))


def _attend(arguments, ending, errors):
    from msvcrt import get_osfhandle

    kernel = ctypes.WinDLL("kernel32")
    kernel.SetConsoleCtrlHandler(None, False)  # a parent may have turned Ctrl-C off, which children inherit
    signal.signal(signal.SIGINT, lambda *_: None)
    screen, stderr = (os.open(name, os.O_RDWR | os.O_CREAT * (name != "CONOUT$")) for name in ("CONOUT$", errors))
    with subprocess.Popen([sys.executable, *arguments], stdout=screen, stderr=stderr) as process:
        while ending and process.poll() is None and not os.path.exists("ready"):
            time.sleep(0.05)
        if ending == "Ctrl-C":
            kernel.GenerateConsoleCtrlEvent(signal.CTRL_C_EVENT, 0)
        elif ending:
            process.kill()
    text, count = ctypes.create_unicode_buffer(_MOST_CHARACTERS + 1), ctypes.c_ulong()
    handle = ctypes.c_void_p(get_osfhandle(screen))
    kernel.ReadConsoleOutputCharacterW(handle, text, _MOST_CHARACTERS, 0, ctypes.byref(count))
    return Shown(process.returncode, " ".join(text.value.split()))


if __name__ == "__main__":
    print(json.dumps(_attend(*json.loads(sys.argv[1]))))
