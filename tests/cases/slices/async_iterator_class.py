"""A class drives an async comprehension."""
import asyncio
class Ticks:
    def __init__(self, n):
        self.n = n  # in
        self.label = "t"  # out
    def __aiter__(self):
        return self
    async def __anext__(self):
        if not self.n:  # in
            raise StopAsyncIteration
        self.n -= 1  # in
        return self.n  # in
async def main():
    return [n async for n in Ticks(3)]  # in
result = asyncio.run(main())  # in
