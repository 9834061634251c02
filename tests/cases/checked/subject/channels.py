import logging
import sys

import click

log = logging.getLogger(__name__)

def prints():
    print("one")  # checked
def prints_before():
    print("dropped")  # unchecked
def prints_unread():
    print("unread")  # unchecked
def writes_error():
    sys.stderr.write("two")  # checked
def logs_text():
    log.warning("text")  # checked
def logs_record():
    log.warning("record")  # checked
def logs_cleared():
    log.warning("cleared")  # unchecked
def logs_unread():
    log.warning("unread")  # unchecked
def logs_unittest():
    log.warning("unittest")  # checked
def writes(stream):
    stream.write("three")  # checked
def writes_unread(stream):
    stream.write("four")  # unchecked
def prints_redirected():
    print("five")  # checked
def saves(path):
    with open(path, "w") as file:  # checked
        file.write("six")  # checked
def saves_unread(path):
    path.write_text("seven")  # unchecked
def saves_legacy(path):
    path.write("eight")  # checked
@click.command()
@click.argument("name")
def greet(name):
    noise = name.lower()  # unchecked
    click.echo(f"Hello {name}")  # checked
def for_function():
    return 1  # checked
def for_session():
    return 2  # checked
def for_generator():
    return 3  # checked
def for_inner_fixture():
    return 4  # checked
def for_unread_fixture():
    return 5  # unchecked
def for_requested():
    return 6  # checked
def for_parameter():
    return 7  # checked
def for_fixture_parameter():
    return 8  # checked
def for_method():
    return 9  # checked
def for_monkeypatch():
    return 10  # checked
