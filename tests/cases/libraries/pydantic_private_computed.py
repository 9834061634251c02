import pydantic
class Box(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(validate_assignment=True, alias_generator=str.upper)  # in
    side: int
    @pydantic.computed_field
    def area(self) -> int:
        return self.side ** 2  # in
box = Box(SIDE=2)
box.side = "3"  # in
result = box.model_dump(by_alias=True)  # in
