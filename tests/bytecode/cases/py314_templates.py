def templates(a, width):
    return t"{a}", t"{a!r:3}", t"<{a!s} {width:{width}}>", t""


class Conditional:
    if templates:
        x: int = 1


result = [[repr(part) for part in template] for template in templates(1, 2)], Conditional.__annotations__
