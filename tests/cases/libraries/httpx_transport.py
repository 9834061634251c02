import httpx
def answer(request):
    return httpx.Response(200, json={"who": request.headers["x-who"]})  # in
client = httpx.Client(transport=httpx.MockTransport(answer), trust_env=False)
client.headers["x-who"] = "ann"  # in
result = client.get("http://shop.test/").json()["who"]  # in
