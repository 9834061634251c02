import io
from wsgiref import handlers, util
def application(environ, start_response):
    start_response("200 OK", [("X-N", str(3))])  # in
    return [environ["PATH_INFO"].encode()]  # in
environ = {"PATH_INFO": "/shop"}  # in
util.setup_testing_defaults(environ)
output = io.BytesIO()
handlers.SimpleHandler(io.BytesIO(), output, io.StringIO(), environ).run(application)  # in
result = output.getvalue()  # in
