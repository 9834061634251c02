"""State that is kept in C or in the system."""
import csv
import io
import socket
csv.register_dialect("bars", delimiter="|")  # in
text = io.StringIO()
csv.writer(text, "bars").writerow([1, 2])  # in
left, right = socket.socketpair()
left.sendall(text.getvalue().encode())  # in
result = right.recv(9)  # in
csv.unregister_dialect("bars")
left.close(), right.close()
