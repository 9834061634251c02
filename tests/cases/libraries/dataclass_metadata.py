import dataclasses
UNIT = "k" + "g"  # in
@dataclasses.dataclass
class Row:
    name: str
    weight: int = dataclasses.field(default=0, metadata={"unit": UNIT})  # in
result = dataclasses.fields(Row)[1].metadata["unit"]  # in
