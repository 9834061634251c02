from fastapi import Depends, FastAPI
from fastapi.testclient import TestClient
app = FastAPI()
def rate():
    return 1
def cheaper():
    return 2 + 1  # in
@app.get("/n")
def view(
    n: int = 5,  # in
    factor: int = Depends(rate),
):
    return n * factor  # in
app.dependency_overrides[rate] = cheaper  # in
result = TestClient(app).get("/n").json()  # in
