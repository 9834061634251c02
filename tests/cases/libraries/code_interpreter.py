import code
names = {"a": 2 + 1}  # in
console = code.InteractiveInterpreter(names)
console.runsource("b = a * 2")  # in
result = names["b"]  # in
