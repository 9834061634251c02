"""A function that `exec` made writes the globals that it names."""
exec("def f():\n global z\n z = 4")  # in
z = 1
f()  # in
result = z  # in
