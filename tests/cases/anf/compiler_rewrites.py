"""The compiler formats `%s` operands one at a time, and shares truth tests between nested operators."""


class Loud:
    def __init__(self, truth):
        self.truth = truth

    def __bool__(self):
        print("bool", self.truth)
        return self.truth


items = [1, 2, 3, 4, 5]
print("%s then %5r, 100%%" % (items, items.pop()))
print("%s then %d" % (items, items.pop()))
print("%-12.7s|%100s" % (items, items.pop()))
(Loud(False) and Loud(True)) or Loud(False)
not (Loud(False) and Loud(True))
if not (Loud(False) and Loud(True)) and (Loud(True) or Loud(False)):
    print("taken")
print({-1, 7, 15, 23, 31, -9}, [abs(x) for x in {-1, 7, 15, 23, 31, -9}])
