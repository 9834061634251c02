MODULUS = 1000  # objects.py SCALE: small objects and method calls, all of which depend on this first line


class Money:
    def __init__(self, cents):
        self.cents = cents

    def plus(self, other):
        return Money((self.cents + other.cents) % MODULUS)


def main(laps):
    total, last = Money(0), {}
    for lap in range(laps):
        total = total.plus(Money(lap))
        if lap % 3:
            last[lap % 100] = total.cents
    return sum(last.values())


result = main(round(1_400_000 * float(__import__("sys").argv[1])))
