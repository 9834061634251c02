import msgpack
unpacker = msgpack.Unpacker()
data = msgpack.packb({"a": [1, 2]})  # in
unpacker.feed(data[:3])  # in
unpacker.feed(data[3:])  # in
result = next(unpacker)  # in
