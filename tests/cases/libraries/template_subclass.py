import string
class Percent(string.Template):
    delimiter = "%"  # in
values = {"who": "ann"}  # in
values["n"] = 3  # in
values["spare"] = 4  # out
result = Percent("%who has %n").substitute(values)  # in
