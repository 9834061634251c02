import django
from django.conf import settings
from django.db import connection, models
from django.http import JsonResponse
from django.test import Client
from django.urls import path

DATABASE = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
settings.configure(DATABASES={"default": DATABASE}, ROOT_URLCONF=__name__, ALLOWED_HOSTS=["testserver"])
django.setup()


class Item(models.Model):
    price = models.IntegerField()

    class Meta:
        app_label = "shop"


urlpatterns = [path("total", lambda request: JsonResponse(Item.objects.aggregate(total=models.Sum("price"))))]
with connection.schema_editor() as editor:
    editor.create_model(Item)
Item.objects.create(price=3)
result = Client().get("/total").json()
