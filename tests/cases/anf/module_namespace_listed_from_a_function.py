"""A function that lists the module's globals finds only the program's own names."""


def public():
    return sorted(name for name in globals() if not name.startswith("__"))


print(abs(-1) + 1, public())


class Holder:
    names = abs(-1), public()


print(Holder.names)
