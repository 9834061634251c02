from pygments import lexer, token
class Words(lexer.RegexLexer):
    tokens = {"root": [
        (r"\d+", token.Number),  # in
        (r"\D+", token.Text),
    ]}
text = "12 ab"  # in
result = next(Words().get_tokens(text))[1]  # in
