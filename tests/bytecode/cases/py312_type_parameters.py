type Pair[T] = tuple[T, T]
type Plain = int


def pick[T: int, U: (str, bytes), *Ts, **P](a: T = 1, *, b: U = "b") -> T:
    return a, b


def keywords_only[T](*, b=2):
    return b


def outer(x):
    class Box[T](list, metaclass=type):
        y = x
        type Inner = dict[y, x, int]

        def get[U: y](self, default: U = x) -> T:
            return default

    return Box().get(), Box.Inner.__value__, Box.get.__type_params__[0].__bound__


result = [pick(), keywords_only(), outer(str), repr(Pair.__value__), Plain.__value__]
result += [repr(pick.__annotations__), pick.__type_params__[0].__bound__, pick.__type_params__[1].__constraints__]
