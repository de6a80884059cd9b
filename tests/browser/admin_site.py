"""A real Django admin over made-up claims. Run as `admin_site.py DATABASE [SKIN]`; it prints its port."""

import sys
from datetime import date, timedelta
from decimal import Decimal

USER, PASSWORD = "clerk", "clerk-4e1b-password"
CLAIMS = [
    (
        f"CL{n * 7919 % 100000:05}",
        f"{('Ng', 'Søren', 'O’Hara', 'Müller & Co')[n % 4]} {n}",
        date(2025, 1, 1) + timedelta(n * 5),
        Decimal(50000 + n * 3761) / 100,
        None if n % 6 == 0 else Decimal(9000 + n * 1123) / 100,
    )
    for n in range(1, 58)
]
urlpatterns = []


def serve(database, *skin):
    import django
    from django.conf import settings

    contrib = [
        f"django.contrib.{name}" for name in ("admin", "auth", "contenttypes", "sessions", "messages", "staticfiles")
    ]
    processors = [
        "django.template.context_processors.request",
        "django.contrib.auth.context_processors.auth",
        "django.contrib.messages.context_processors.messages",
    ]
    settings.configure(
        SECRET_KEY="for these tests only",
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF=__name__,
        STATIC_URL="/static/",
        INSTALLED_APPS=[*skin, *contrib, __name__],
        MIGRATION_MODULES=dict.fromkeys(("admin", "auth", "contenttypes", "sessions")),
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": database}},
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
        ],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {"context_processors": processors},
            }
        ],
    )
    django.setup()

    from django.contrib import admin
    from django.contrib.auth.models import User
    from django.contrib.staticfiles.handlers import StaticFilesHandler
    from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
    from django.core.wsgi import get_wsgi_application
    from django.db import connection, models
    from django.urls import path

    class Claim(models.Model):
        number = models.CharField(max_length=10)
        patient = models.CharField(max_length=40)
        filed_on = models.DateField()
        billed = models.DecimalField(max_digits=9, decimal_places=2)
        paid = models.DecimalField(max_digits=9, decimal_places=2, null=True)

        class Meta:
            app_label = __name__

    base = admin.ModelAdmin
    if "unfold" in skin:
        from unfold.admin import ModelAdmin as base
    columns = ("number", "patient", "filed_on", "billed", "paid")
    admin.site.register(Claim, base, list_display=columns, list_per_page=20, ordering=["number"])
    urlpatterns.append(path("admin/", admin.site.urls))
    if not connection.introspection.table_names():
        with connection.schema_editor() as editor:
            for model in django.apps.apps.get_models():
                editor.create_model(model)
        User.objects.create_superuser(USER, password=PASSWORD)
        Claim.objects.bulk_create(Claim(**dict(zip(columns, claim, strict=True))) for claim in CLAIMS)
    server = ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler)
    server.set_app(StaticFilesHandler(get_wsgi_application()))
    print(server.server_port, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    serve(*sys.argv[1:])
