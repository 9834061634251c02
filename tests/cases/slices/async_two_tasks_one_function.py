"""Two tasks of one function keep their results apart."""
import asyncio
async def double(n):
    await asyncio.sleep(0)
    return n * 2  # in
async def main():
    a = 3  # in
    b = 4  # out
    coroutine = double(a)  # in
    first = asyncio.create_task(coroutine)  # in
    second = asyncio.create_task(double(b))  # out
    value = await first  # in
    await second  # out
    return value  # in
result = asyncio.run(main())  # in
