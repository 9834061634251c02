import asyncio
import socket
async def main():
    left, right = socket.socketpair()
    _, writer = await asyncio.open_connection(sock=left)
    reader, other = await asyncio.open_connection(sock=right)
    message = b"ping" + b"\n"  # in
    writer.write(message)  # in
    line = await reader.readline()  # in
    writer.close()
    other.close()
    return line  # in
result = asyncio.run(main())  # in
