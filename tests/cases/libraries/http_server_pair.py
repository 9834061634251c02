import http.server
import socket
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(self.path.upper().encode())  # in
client, server = socket.socketpair()
client.sendall(b"GET /shop HTTP/1.0\r\n\r\n")  # in
Handler(server, ("test", 0), None)  # in
server.close()
result = client.makefile("rb").read()  # in
