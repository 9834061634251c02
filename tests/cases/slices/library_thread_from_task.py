"""A task gets back what a thread computed."""
import asyncio
import time
def slow(n):
    time.sleep(0.001)
    return n + 1  # in
def slower(n):
    time.sleep(0.001)
    return n * 3  # in
async def main():
    first = await asyncio.to_thread(slow, 1)  # in
    return await asyncio.get_running_loop().run_in_executor(None, slower, first)  # in
result = asyncio.run(main())  # in
