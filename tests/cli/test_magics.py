import re

CELLS = [
    "import clew\nearly = 3",
    "def scale(n):\n    spare = 0\n    return n * 2",
    "def price(n):\n    return scale(n) + 1",
    "print(sorted(map(len, clew.slice_function_at_return(price, 2).lines.values())))",
    "%load_ext clew",
    "rate = early + 1\nother = 5",
    "def gross(net):\n    return net * rate",
    "rows = {'a': gross(10), 'b': other}",
    "%why rows['a']",
    "%slice rows['b']",
    "print(clew.slice_function_at_return(gross, 2).lines['In[7]'])",
    "%why missing",
    "async def later(n):\n    return n + other\nawaited = await later(rate)",
    "%%time\ntimed = awaited * 2",
    "%pwd",
    "%slice timed",
    "%unload_ext clew",
    "print(gross(1))",
]


def test_values_are_followed_across_cells(project):
    script = f"""
        from IPython.core.interactiveshell import InteractiveShell
        shell = InteractiveShell.instance()
        for cell in {CELLS!r}:
            shell.run_cell(cell, store_history=True)
    """
    project.write(script)
    ended = project.python("main.py", env={"IPYTHONDIR": str(project.directory / "ipython")})
    lines = [" ".join(line.split()) for line in ended.stdout.splitlines()]
    assert lines[0] == "[1, 1]", ended.stdout + ended.stderr
    assert "In[7]:2 data └ return net * rate → 40" in lines
    assert "In[6]:1 data └ rate = early + 1 → rate = 4" in lines
    assert lines[lines.index("In[6]") + 1] == "2 other = 5"
    assert ("[1, 2]" in lines, lines[-1]) == (True, "4")
    last = lines[lines.index("[1, 2]") :]
    assert [line for line in last if re.fullmatch(r"In\[\d+]", line)] == ["In[6]", "In[13]", "In[14]"]
    assert "2 return n + other" in last
    assert ended.stderr.strip() == "UsageError: the variable 'missing' is not set"
