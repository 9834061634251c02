"""Values come through an async manager and through gathered tasks."""
import asyncio
class Session:
    async def __aenter__(self):
        self.opened = True  # out
        return 5  # in
    async def __aexit__(self, *error):
        self.closed = True  # out
async def fetch(n, base):
    await asyncio.sleep(0)
    return n + base  # in
async def main():
    async with Session() as base:  # in
        first = fetch(1, base)  # in
        both = await asyncio.gather(first, fetch(2, base))  # in
    return both  # in
result = asyncio.run(main())  # in
