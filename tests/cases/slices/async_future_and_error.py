"""A future is set by a callback, and a task's exception is caught by its awaiter."""
import asyncio
async def fail(code):
    raise KeyError(code)  # in
async def main():
    loop = asyncio.get_running_loop()
    future = loop.create_future()  # in
    answer = 8  # in
    loop.call_soon(future.set_result, answer)  # in
    code = await future  # in
    try:
        await asyncio.create_task(fail(code))  # in
    except KeyError as error:
        return error.args[0]  # in
result = asyncio.run(main())  # in
