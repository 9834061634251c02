lazy import colorsys
lazy from keyword import iskeyword


def unpacking(rows):
    return [*row for row in rows], {*row for row in rows}, list(*row for row in rows), {**{a: b} for a, b in rows}


result = colorsys.ONE_THIRD, iskeyword("if"), unpacking([(1, 2), (3, 4)])
