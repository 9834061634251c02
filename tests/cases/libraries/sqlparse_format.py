import sqlparse
statement = sqlparse.parse("select a from b")[0]  # in
statement.tokens[0].value = "SELECT"  # in
result = str(statement)  # in
