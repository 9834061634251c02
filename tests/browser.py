"""Drive headless Chromium against local files, by the DevTools protocol over a pair of pipes.

    with Browser() as browser:
        browser.open(path)
        browser.click("a.next")
        assert browser.texts("h1") == ["Next"]

A test that uses this is marked `browser`. An error in a page's script fails the call that follows it.
"""

import base64
import json
import os
import select
import shutil
import subprocess
import tempfile
from pathlib import Path

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
    " --disable-sync --hide-scrollbars --remote-debugging-pipe"
)
_PATIENCE = 120
_KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}


class Browser:
    def __init__(self, width=1200, height=800, scale=1):
        self._metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        self._session, self._count, self._unread, self._events = None, 0, b"", []

    def __enter__(self):
        import fcntl

        program = next(filter(None, map(shutil.which, _NAMES)), None)
        assert program, "Chromium is not on the PATH; install it, or leave these tests out with -m 'not browser'"
        self._profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        (commands, self._commands), (self._answers, answers) = os.pipe(), os.pipe()

        def give_pipes():
            """Chromium reads descriptor 3 and writes 4, either of which may be one of ours as yet."""
            for number, end in enumerate(
                [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in (commands, answers)], 3
            ):
                os.dup2(end, number)

        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        self._process = subprocess.Popen(
            [program, *_FLAGS.split(), *as_root, f"--user-data-dir={self._profile.name}", "about:blank"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            close_fds=False,
            preexec_fn=give_pipes,
        )
        os.close(commands)
        os.close(answers)
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
        for domain in ("Page", "Runtime", "Log"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setDeviceMetricsOverride", **self._metrics)
        return self

    def __exit__(self, *exception):
        self._process.terminate()
        self._process.wait()
        os.close(self._commands)
        os.close(self._answers)
        self._profile.cleanup()

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._answers], [], [], _PATIENCE)[0], "Chromium does not answer"
            more = os.read(self._answers, 1 << 20)
            assert more, "Chromium has exited"
            self._unread += more
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        assert message.get("method") != "Runtime.exceptionThrown", message
        assert message.get("params", {}).get("entry", {}).get("level") != "error", message
        self._events.append(message.get("method"))
        return message

    def call(self, method, **params):
        """Send any command of the protocol, and return its result."""
        self._count += 1
        session = {"sessionId": self._session} if self._session else {}
        with open(self._commands, "wb", closefd=False) as pipe:
            pipe.write(json.dumps({"id": self._count, "method": method, "params": params, **session}).encode() + b"\0")
        while (message := self._receive()).get("id") != self._count:
            pass
        assert "error" not in message, message
        return message["result"]

    def open(self, path, dark=False):
        """Load a file, and wait until it has been drawn."""
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.call("Emulation.setEmulatedMedia", features=[scheme])
        self._events.clear()
        self.call("Page.navigate", url=Path(path).resolve().as_uri())
        self.wait_for_load()

    def wait_for_load(self):
        """Wait for the page that `open`, or the last click or key, has led to."""
        while "Page.loadEventFired" not in self._events:
            self._receive()
        self._events.clear()
        self.wait_until_drawn()

    def wait_until_drawn(self):
        self.evaluate("new Promise(drawn => requestAnimationFrame(() => setTimeout(drawn)))")

    def evaluate(self, expression):
        """Return the value of some JavaScript, or of the promise that it gives."""
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        """Return the text of each element that matches and is not hidden."""
        matches = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{matches}.filter(each => each.checkVisibility()).map(each => each.textContent)")

    def click(self, selector, text=""):
        """Put the mouse on the first element that matches and holds the text, and press it."""
        matches = f"[...document.querySelectorAll({json.dumps(selector)})]"
        element = f"{matches}.find(each => each.textContent.includes({json.dumps(text)}))"
        self.evaluate(f"{element}.scrollIntoView({{block: 'center'}})")
        self.wait_until_drawn()
        box = self.evaluate(f"{element}.getClientRects()[0].toJSON()")
        middle = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **middle)

    def press(self, *keys):
        """Type keys, each a character or a name such as "ArrowDown"."""
        for key in keys:
            text = {"Enter": "\r"}.get(key, key if len(key) == 1 else "")
            code = _KEY_CODES.get(key) or ord(key.upper())
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=text, windowsVirtualKeyCode=code)
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)

    def screenshot(self, path):
        self.wait_until_drawn()
        Path(path).write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
