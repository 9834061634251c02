import anyio
async def produce(send):
    async with send:
        await send.send(6 * 7)  # in
async def main():
    send, receive = anyio.create_memory_object_stream()
    async with anyio.create_task_group() as group, receive:
        group.start_soon(produce, send)
        return await receive.receive()  # in
result = anyio.run(main)  # in
