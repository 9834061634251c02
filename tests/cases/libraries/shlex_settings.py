import shlex
lexer = shlex.shlex("a,b c", posix=True)  # in
lexer.whitespace += ","  # in
lexer.get_token()  # in
result = list(lexer)  # in
