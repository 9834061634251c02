import dataclasses
import orjson
@dataclasses.dataclass
class Row:
    tags: list
row = Row([])
row.tags.append("x")  # in
result = orjson.dumps(row)  # in
