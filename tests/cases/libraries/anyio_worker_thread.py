import anyio.to_thread
def work(n):
    return n * 2  # in
async def main():
    amount = 3 + 1  # in
    return await anyio.to_thread.run_sync(work, amount)  # in
result = anyio.run(main)  # in
