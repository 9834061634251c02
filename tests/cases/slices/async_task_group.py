"""Tasks of a group hand over their results."""
import asyncio
async def square(n):
    await asyncio.sleep(0)
    return n * n  # in
async def main():
    n = 3  # in
    async with asyncio.TaskGroup() as group:
        task = group.create_task(square(n))  # in
    return task.result()  # in
result = asyncio.run(main())  # in
