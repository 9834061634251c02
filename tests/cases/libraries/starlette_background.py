from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.responses import Response
from starlette.routing import Route
from starlette.testclient import TestClient
done = []
def finish(name):
    done.append(name + "!")  # in
async def view(request):
    return Response(background=BackgroundTask(finish, request.query_params["who"]))  # in
TestClient(Starlette(routes=[Route("/", view)])).get("/?who=ann")  # in
result = done  # in
