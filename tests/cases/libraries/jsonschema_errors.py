import jsonschema
schema = {"properties": {"n": {}}}
schema["properties"]["n"]["maximum"] = 3  # in
document = {"n": 2 + 3}  # in
result = [error.message for error in jsonschema.Draft7Validator(schema).iter_errors(document)]  # in
