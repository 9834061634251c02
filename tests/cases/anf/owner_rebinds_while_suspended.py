"""A closure reads a variable before the generator that owns it is resumed and rebinds it."""


def owner():
    value = "first"
    yield lambda resume: print(value, next(resume), value)
    value = "second"
    yield "resumed"


run = owner()
next(run)(run)
count = 0


def poke():
    globals()["count"] += 1


print(count, poke(), count)
