"""A memoryview and an array made from a buffer write to that buffer."""
import struct
data = bytearray(8)  # in
view = memoryview(data)[2:]  # in
snapshot = bytes(data)  # out
view[0] = 7  # in
struct.pack_into("B", view, 1, 9)  # in
data.hex()  # out
result = bytes(data)  # in
