def pick[T = int, *Ts = *tuple[int], **P = [str]](a):
    return a


result = [pick(1), [repr(each.__default__) for each in pick.__type_params__]]
