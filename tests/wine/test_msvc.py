"""MSVC does not run under Wine, so clang reads the engine in its stead."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tools.windows import ROOT

ENGINE = ROOT / "src/clew/tracing/engine"
FLAGS = """
    --target=x86_64-pc-windows-msvc -fgnuc-version=12 -isystem /usr/x86_64-w64-mingw32/include -fsyntax-only -std=c11
    -Werror -Wall -Wextra -Wvla -pedantic -Wno-language-extension-token -Wno-unused-parameter
"""


def complaints(windows, path):
    headers = "-isystem", windows.home / "include", "-include", ROOT / "tests/wine/msvc.h", "-I", ENGINE
    return subprocess.run(["clang", *FLAGS.split(), *headers, path], capture_output=True, text=True).stderr


def test_the_engine_is_c_that_msvc_takes(windows):
    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(partial(complaints, windows), ENGINE.glob("*/*.c"))) == {""}


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("int f(int n) { int a[n]; return a[0] = n; }", "variable length array"),
        ("PyTypeObject *types[] = {&PyList_Type};", "not a compile-time constant"),
        ("void *f(void *p) { return p + 1; }", "pointer to void"),
        ("int f(void) { return ({ 1; }); }", "statement expression"),
        ("void f(void) { a: goto *&&a; }", "indirect-goto"),
        ("int f(int n) { switch (n) { case 1 ... 3: return 1; } return 0; }", "case range"),
        ("struct s {};", "empty struct"),
        ("enum { WIDE = 0x100000000 };", "enumerator value"),
        ("long f(void) { return 1L << 40; }", "shift count"),
        ("__attribute__((cold)) void f(void);", "poisoned"),
        ("unsigned __int128 wide;", "poisoned"),
        ("int f(int n) { return __builtin_expect(n, 1); }", "poisoned"),
    ],
)
def test_what_it_does_not_take_is_found(windows, tmp_path, code, complaint):
    (tmp_path / "sample.c").write_text(f'#include "port/cpython.h"\n{code}\n')
    assert complaint in complaints(windows, tmp_path / "sample.c")
