"""A cancelled task runs its handler."""
import asyncio
state = {}  # in
async def work(tag):
    try:
        await asyncio.sleep(30)
    except asyncio.CancelledError:
        state["stopped"] = tag  # in
async def main():
    task = asyncio.create_task(work("w"))  # in
    await asyncio.sleep(0)
    task.cancel()  # in
    await task
asyncio.run(main())  # in
result = state["stopped"]  # in
