import django
from django.conf import settings
settings.configure(
    USE_THOUSAND_SEPARATOR=True,  # in
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates"}],
)
django.setup()
from django.template import Context, Template
total = 1200 * 3  # in
result = Template("{{ total }}").render(Context({"total": total}))  # in
