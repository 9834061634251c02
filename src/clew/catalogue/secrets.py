"""Which names mark text as secret. docs/views.md says what is done about it."""

import re
from functools import lru_cache

ENVIRONMENT = frozenset(("environ", "environb", "getenv", "getenvb", "expandvars"))
"""The ways to the environment, all of whose text is secret."""

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LONGEST_NAME = 80
_SECRET = re.compile(
    r"""pass(wo?r?d|phrase|code)|secret|credential|(api|auth|access|private)(key|token)
    | \b(token|pw|pwd|jwt|dsn|bearer|authorization|cookies?|getpass|creds)\b
    | \b(api|auth|access|private|signing|encryption|license|master|session|ssh|client|app)\ (keys?|tokens)\b
    | \b(session\ id|connection\ string)\b | \bauth$ | \ pass$""",
    re.VERBOSE,
)
# `token_type` and `password_prompt` say something about a secret, and are not one.
_ABOUT = re.compile(
    r"""\ (type|kind|names?|prompt|label|re|regex|pattern|path|file|dir|field|count|len|length|error
    |formatter|lexer|parser|filter|class)$""",
    re.VERBOSE,
)


@lru_cache(maxsize=4096)
def is_secret(name: str) -> bool:
    """Whether this is such a name for a variable, an attribute, a key, a header or an argument."""
    if name in ENVIRONMENT:
        return True
    if len(name) > _LONGEST_NAME or " " in name or name in ("PWD", "OLDPWD"):
        return False
    words = " ".join(_WORD.findall(name)).lower()
    return name.endswith("_KEY") or (bool(_SECRET.search(words)) and not _ABOUT.search(words))
