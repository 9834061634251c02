"""Lambdas made in a loop share its variable, unless a default copies it."""
def build():
    made = []  # in
    for n in range(3):  # in
        made.append(lambda k=n: k + step)  # in
    step = 10  # in
    return made  # in
result = [f() for f in build()]  # in
