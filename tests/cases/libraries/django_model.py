import django
from django.conf import settings
settings.configure(DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}})
django.setup()
from django.db import connection, models
class Item(models.Model):
    price = models.IntegerField(default=7)  # in
    class Meta:
        app_label = "shop"
with connection.schema_editor() as editor:
    editor.create_model(Item)
Item.objects.create()  # in
Item.objects.update(price=models.F("price") + 2)  # in
result = Item.objects.get().price  # in
