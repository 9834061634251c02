import flask
app = flask.Flask(__name__)
app.config["RATE"] = 3  # in
@app.before_request
def load():
    flask.g.base = int(flask.request.args["n"])  # in
@app.get("/x")
def view():
    return {"v": flask.g.base * app.config["RATE"]}  # in
@app.get("/y")
def other():
    return "y" * 2  # out
client = app.test_client()
client.get("/y?n=1")  # out
result = client.get("/x?n=2").json["v"]  # in
