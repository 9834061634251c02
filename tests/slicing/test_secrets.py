"""No view shows a secret unless it is asked to, and every view shows the rest."""

import base64
import gzip

import pytest

from clew.catalogue.secrets import is_secret
from clew.report.why.chain import as_plain, chain_rows
from clew.slicing.masking import masked
from clew.slicing.why import explain
from clew.tracing import Keeping, Options
from tests.checked.project import Project
from tests.tracing.recorded import record

SECRET = "k7Qz-made-up-9Xw2"
PRELUDE = f"import base64, json, os\ndef read(): return {SECRET[::-1]!r}[::-1]\n"


def chain(source, shows_secrets=False):
    recording, _ = record(PRELUDE + source, Keeping(), Options(values=True))
    return explain(recording, [recording.variables["result"]], 400, shows_secrets)


def strings(source, shows_secrets=False):
    values = (each.value for cause in chain(source, shows_secrets).breadth_first() for each in cause.values)
    return {value for value in values if isinstance(value, str)}


@pytest.mark.parametrize(
    "source",
    [
        "x = os.environ['SETTING']",
        "x = os.getenv('SETTING')",
        "from os import environ as e\nx = e.get('SETTING')",
        "x = dict(os.environ)['SETTING']",
        "x = os.path.expandvars('$SETTING')",
        "import string\nx = string.Template('$SETTING').substitute(vars(os)['env' + 'iron'])",
        "password = read()\nx = password",
        "first = read()\napi_key = first\nx = first",
        "class C: pass\nc = C()\nc.clientSecret = read()\nx = vars(c).popitem()[1]",
        "d = {}\nd['token'] = read()\nx = list(d.values())[0]",
        "d = {'user': 'ada', 'Authorization': read()}\nx = [v for k, v in d.items()][1]",
        "x = dict(user='ada', passwd=read())\nx = list(x.values())[1]",
        "def login(user, password): return password + ''\ngiven = read()\nx = login('ada', given)",
        "def get_token(): return read()\nx = get_token()",
        "text = json.dumps({'sec' + 'ret': read()})\nfor k, x in json.loads(text).items(): pass",
        "import operator\nd = {}\noperator.setitem(d, 'X-Api-Key', read())\nx = d.popitem()[1]",
    ],
)
@pytest.mark.parametrize("built", ["x.upper()", "base64.b64encode(x.encode()).decode()", "x[3:9]", "f'<{x[::-1]}>'"])
def test_a_secret_and_what_is_built_from_it_are_hidden(monkeypatch, source, built):
    if "SETTING" in source:
        monkeypatch.setenv("SETTING", SECRET)
    program = f"{source}\nmade = {built}\nresult = made + 'a'\n"
    made = eval(built, {"x": SECRET, "base64": base64})
    assert {made + "a"} <= strings(program, shows_secrets=True)
    assert [text for text in strings(program) if made in text or SECRET in text] == []


def test_numbers_and_other_strings_show(monkeypatch):
    monkeypatch.setenv("PORT", "8080")
    source = """
config = {"user": "ada".title(), "password": read()}
name = config["user"] + "!"
token_count = len(name)
port = int(os.environ["PORT"])
label = "long".upper() if len(config["password"]) > 5 else "short"
result = (name, f"{token_count} letters", port + 1, label)
"""
    shown = as_plain(chain_rows(chain(source), "."))
    assert [text for text in ("'Ada!'", "8080", "'LONG'", "token_count = 4") if text not in shown] == []


def test_a_hidden_value_says_where_it_came_from(monkeypatch):
    monkeypatch.setenv("API_TOKEN", SECRET)
    source = "a = os.environ['API_TOKEN'][:5]\ndb_password = str(7 ** 9)\nb = db_password[1:]\nresult = len(a + b)\n"
    shown = as_plain(chain_rows(chain(source), "."))
    assert "a = <hidden: from the environment variable API_TOKEN>" in shown
    assert "b = <hidden: from db_password>" in shown


@pytest.mark.parametrize("text", ["'postgres://ada:' + read() + '@db'", "'{\"api_key\": \"' + read() + '\"}'"])
def test_text_that_spells_out_a_credential_is_hidden(text):
    recording, _ = record(f"{PRELUDE}result = {text}\n", Keeping(), Options(values=True))
    (cause,) = explain(recording, [recording.variables["result"]], 1).causes
    assert SECRET not in repr(cause.values)


def test_names():
    secret = "password DB_PASSWD apiKey X-Api-Key token access_token STRIPE_KEY client_secret auth Cookie credentials"
    plain = "key keys tokens tokenize author passed token_type password_prompt PWD sort_key compass monkey"
    assert [name for name in secret.split() if not is_secret(name)] == []
    assert [name for name in plain.split() if is_secret(name)] == []


@pytest.mark.parametrize(
    "line",
    [
        "PASSWORD = '@'",
        "self.token: str = b'@' if a else None",
        "connect(user='ada', password='@')",
        "headers = {'é': 1, 'Authorization': '@'}",
        "def login(user, secret='@', *, other=1): pass",
        "key = os.environ.get('API_KEY', '@')",
        "ok = password == '@'",
    ],
)
def test_a_literal_under_a_secret_name_is_masked_in_source(line):
    assert masked(line.replace("@", "hunter2")) == line.replace("@", "*******")


def test_other_literals_are_not_masked():
    source = "auth = 'Bearer ' + token\nname = 'password'\nif token == 'if': pass\nvalue = row['secret_key']\n"
    assert masked(source) == source


def test_the_commands(project):
    project.write(
        f"import os\nPASSWORD = {SECRET!r}\nSPARE = 'outside the slice'\nresult = PASSWORD + os.environ['S']\n"
    )
    for view in ("why", "slice", "slice --format html", "slice --format dot", "slice --static"):
        arguments = ["--var", "result", "main.py", "--key=an-argument"]
        shown = project.clew(*view.split(), *arguments, env={"S": "from-the-environment"}).stdout
        assert "PASSWORD" in shown
        assert [each for each in (SECRET, "from-the-env", "an-argument", "SPARE") if each in shown] == [], view
        assert SECRET in project.clew(*view.split(), "--show-secrets", *arguments, env={"S": "x"}).stdout
    whole = ["--format", "html", "--whole-files", "--var", "result", "main.py"]
    assert "SPARE" in project.clew("slice", *whole, env={"S": "x"}).stdout


def test_pytest(tmp_path):
    tests = """
        import os, pytest, client
        def test_status():
            assert client.status() == 200
        @pytest.mark.parametrize("text", [os.environ["SETTING"]])
        def test_length(text):
            assert client.status()
    """
    client = "import os\ndef status():\n    line = 'Bearer ' + os.environ['SETTING']\n    return len(line)\n"
    project = Project(tmp_path, {"test_client.py": tests, "client.py": client})
    run = project.pytest("--why", "--checked", "--checked-report=html", SETTING=SECRET)
    assert "line = <hidden: from the environment variable SETTING>" in run.stdout
    stored = gzip.decompress((tmp_path / ".checked").read_bytes()).decode()
    assert "test_length[$SETTING]" in stored
    assert SECRET not in run.stdout + stored + "".join(page.read_text() for page in tmp_path.glob("htmlchecked/*"))
    assert SECRET in project.pytest("--why", "--why-show-secrets", SETTING=SECRET).stdout
