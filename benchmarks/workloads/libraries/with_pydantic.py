import pydantic


class Line(pydantic.BaseModel):
    price: int = pydantic.Field(gt=0)
    count: int = 1


class Order(pydantic.BaseModel):
    name: str
    lines: list[Line]


result = Order.model_validate({"name": "a", "lines": [{"price": "3"}]}).model_dump_json()
