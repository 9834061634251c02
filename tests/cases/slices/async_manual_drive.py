"""A coroutine is driven by hand through a custom awaitable."""
class Ask:
    def __await__(self):
        answer = yield "question"  # in
        return answer * 2  # in
async def main():
    spare = 1  # out
    return await Ask() + 1  # in
coroutine = main()  # in
coroutine.send(None)  # in
reply = 20  # in
try:
    coroutine.send(reply)  # in
except StopIteration as stop:
    result = stop.value  # in
