import django
from django.conf import settings
settings.configure()
from django.core.cache import cache
from django.dispatch import Signal, receiver
paid = Signal()
@receiver(paid)  # in
def remember(sender, amount, **rest):
    cache.set("paid", amount * 2)  # in
paid.send(None, amount=4)  # in
result = cache.get("paid")  # in
