import warnings
class Old(UserWarning):
    pass
def use(name):
    warnings.warn(name + " is old", Old)  # in
with warnings.catch_warnings(record=True) as heard:
    warnings.simplefilter("always")
    use("f")  # in
result = str(heard[0].message)  # in
