from asgiref.sync import async_to_sync, sync_to_async
def inner(n):
    return n + 1  # in
async def outer(n):
    return await sync_to_async(inner)(n * 2)  # in
start = 2 + 2  # in
result = async_to_sync(outer)(start)  # in
