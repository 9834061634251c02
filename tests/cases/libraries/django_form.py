import django
from django.conf import settings
settings.configure(USE_I18N=False)
django.setup()
from django import forms
class Order(forms.Form):
    count = forms.IntegerField(max_value=5)  # in
data = {"count": str(3 + 4)}  # in
result = Order(data).errors["count"][0]  # in
