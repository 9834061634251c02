import pydantic
class Line(pydantic.BaseModel):
    price: int
    count: int = 2  # in
    @pydantic.field_validator("price")
    @classmethod
    def with_tax(cls, price):
        return price + 1  # in
line = Line.model_validate_json('{"price": 4}')  # in
other = Line(price=9)  # out
copied = line.model_copy(update={"price": line.price * 2})  # in
result = copied.model_dump()  # in
