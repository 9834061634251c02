"""Parsers and hashes in otherwise pure modules keep what they are fed."""
import hashlib
import html.parser
import shlex
import zlib
class Texts(html.parser.HTMLParser):
    def handle_data(self, data):
        found.append(data)  # in
found = []  # in
parser = Texts()  # in
parser.feed("<b")  # in
parser.feed(">bold</b>")  # in
lexer = shlex.shlex("a b")  # in
lexer.get_token()  # in
digest = hashlib.sha256()  # in
digest.update(b"x")  # in
digest.hexdigest()  # out
packer = zlib.compressobj()  # in
packer.compress(b"abc")  # in
result = found, lexer.get_token(), digest.hexdigest(), packer.flush()  # in
