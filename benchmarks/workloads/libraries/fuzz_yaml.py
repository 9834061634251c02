import yaml

text = "a: &x [1, 0x1f, 1:30, 2.5e+3, yes, ~]\nb: *x\nc: |\n  two\n  lines\n"
text += "d: 2020-01-02 03:04:05.6\n'e''': \"\\u00e9\\n\"\n"
result_loaded = yaml.safe_load(text)
result_block = yaml.safe_dump({"k": [1, {"n": None}], "s": "a: b\n", "f": 1e20, "b": b"\0"})
result_flow = yaml.safe_dump([{"x": (1, 2)}, "\u00e9" * 30], default_flow_style=True, explicit_start=True)
