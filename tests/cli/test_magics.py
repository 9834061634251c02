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
    assert [line for line in lines if "rate = early + 1" in line] == ["In[6]:1 data └ rate = early + 1 → rate = 4"]
    assert lines[lines.index("In[6]") + 1] == "2 other = 5"
    assert lines[-2:] == ["[1, 2]", "4"]
    assert ended.stderr.strip() == "UsageError: the variable 'missing' is not set"
