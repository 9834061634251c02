def plain():
    return 1  # checked
def ignored():
    return 2  # unchecked
def first_of_or():
    return True  # checked
def chained():
    return 2  # checked
def is_none():
    return None  # checked
def by_helper():
    return 3  # checked
def by_raise():
    return 4  # checked
def by_fail():
    return 5  # checked
def by_alias():
    return 6  # checked
def by_subclass():
    return 7  # checked
def by_failing_function():
    return 8  # checked
def by_loop():
    return []  # checked
def only_steers_the_test():
    return False  # unchecked
def only_in_message():
    return "message"  # missing
def by_handler(text):
    raise ValueError(text)  # checked
def by_else(text):
    raise ValueError(text)  # checked
def swallowed(text):
    raise ValueError(text)  # unchecked
def by_fixture_teardown():
    return 9  # checked
def by_module():
    return 10  # checked
def by_failing_test():
    return 11  # unchecked
def by_expected_failure():
    return 12  # unchecked
def by_skipped_test():
    return 13  # unchecked
def by_failing_teardown():
    return 14  # unchecked
def asserts_itself():
    value = 15  # unchecked
    assert value == 15  # unchecked
def asserts_in_branch(wanted):
    if wanted:  # checked
        assert wanted > 0  # unchecked
        return 1  # checked
def refuses(value):
    least = 1  # checked
    assert value >= least, "small"  # checked
def by_named_oracle():
    return [16]  # checked
def by_untraced_oracle():
    return 17  # checked
def pair():
    wanted = 1  # checked
    other = 2  # unchecked
    return wanted, other  # checked
def by_coroutine():
    return 18  # checked
