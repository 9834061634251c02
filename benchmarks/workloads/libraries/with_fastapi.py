import fastapi
import pydantic
from fastapi.testclient import TestClient

app = fastapi.FastAPI()


class Line(pydantic.BaseModel):
    price: int
    count: int = 1


@app.post("/total")
def total(line: Line):
    return {"total": line.price * line.count}


result = TestClient(app).post("/total", json={"price": 3, "count": 2}).json()
