import ctypes
class Point(ctypes.Structure):
    _fields_ = [("x", ctypes.c_int), ("y", ctypes.c_int)]
point = Point(1, 2)
pointer = ctypes.pointer(point)
pointer.contents.x = 7  # in
buffer = ctypes.create_string_buffer(8)
ctypes.memmove(buffer, ctypes.byref(point), 8)  # in
result = buffer.raw  # in
