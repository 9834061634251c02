import pyparsing
number = pyparsing.Word(pyparsing.nums)  # in
number.set_parse_action(lambda found: int(found[0]) * 2)  # in
numbers = pyparsing.DelimitedList(number)  # in
result = sum(numbers.parse_string("1,2"))  # in
