import flask
app = flask.Flask(__name__)
app.secret_key = "k"
@app.post("/add")
def add():
    flask.session["n"] = flask.request.json["n"] + 1  # in
    return ""
@app.get("/read")
def read():
    return str(flask.session["n"])  # in
client = app.test_client()
client.post("/add", json={"n": 4})  # in
result = client.get("/read").text  # in
