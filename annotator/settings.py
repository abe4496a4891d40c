"""Settings. Everything that differs between installations comes from the environment."""

import os
import re
import secrets
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from filelock import FileLock
from platformdirs import user_data_dir

PACKAGE_DIR = Path(__file__).parent
# A wheel carries templates/ and fixtures/ inside the package. In a checkout they lie beside it.
RESOURCES_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent
DATA_DIR = Path(os.environ.get("JOINERY_DATA") or user_data_dir("joinery")).expanduser().resolve()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)


def _secret_key() -> str:
    path = DATA_DIR / "secret-key"
    with FileLock(DATA_DIR / "secret-key.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(48))
        return path.read_text()


def _count(name: str, default: int) -> int:
    text = os.environ.get(name, "").strip() or str(default)
    return int(text) if text.isdecimal() else sys.exit(f'{name} must be a whole number, not "{text}".')


SECRET_KEY = os.environ.get("JOINERY_SECRET_KEY") or _secret_key()
DEBUG = False
PUBLIC_URL = os.environ.get("JOINERY_URL", "").rstrip("/")
if PUBLIC_URL and not re.fullmatch(r"https?://[^/]+", PUBLIC_URL):
    sys.exit("JOINERY_URL must be like https://joinery.example.org, with no path.")
NAMED_HOSTS = os.environ.get("JOINERY_HOSTS", "").replace(",", " ").split()
NAMED_HOSTS += [str(urlsplit(PUBLIC_URL).hostname)] if PUBLIC_URL else []
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *NAMED_HOSTS]
WEB_PROCESSES, WORKERS = _count("JOINERY_WEB_PROCESSES", 1), _count("JOINERY_WORKERS", 2)
WARMS_UP = bool(_count("JOINERY_WARM_UP", 1))
REDIS_URL, S3_BUCKET = os.environ.get("REDIS_URL"), os.environ.get("JOINERY_S3_BUCKET")
if (REDIS_URL or S3_BUCKET or os.environ.get("DATABASE_URL", "").startswith("p")) and not find_spec(
    "django_rq"
):
    sys.exit('PostgreSQL, Redis and S3 need the "servers" extra. In the checkout: pip install ".[servers]"')

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_tasks_db",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "annotator",
    "annotator.documents",
    "annotator.projects",
    "annotator.team",
    "annotator.scans",
    "annotator.manuals",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "annotator.hosting.middleware.guard",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "annotator.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [RESOURCES_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
            ]
        },
    }
]

DATABASES: dict[str, Any] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_DIR / "joinery.sqlite3",
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            # FULL: an edit is on the disk before it is acknowledged. The map serves all threads as one cache.
            "init_command": f"PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA mmap_size={1 << 30}",
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
        },
    }
}
if os.environ.get("DATABASE_URL"):
    DATABASES["default"] = dj_database_url.config(conn_max_age=600, conn_health_checks=True)
MEDIA_ROOT = DATA_DIR / "files"
FILE_UPLOAD_TEMP_DIR = DATA_DIR / "scratch"  # exports too: the system's own is often small, or in memory
FILE_UPLOAD_TEMP_DIR.mkdir(exist_ok=True)
JOB_QUEUES = ["interactive", "default", "backlog"]  # in the order in which workers take from them
TASKS = {"default": {"BACKEND": "django_tasks_db.DatabaseBackend", "QUEUES": JOB_QUEUES}}
STORAGES: dict[str, Any] = {
    "default": {"BACKEND": "annotator.projects.storage.WholeFiles", "OPTIONS": {"allow_overwrite": True}},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if S3_BUCKET:  # its address and keys come from AWS's own variables
    # Many providers other than Amazon refuse the checksums that boto3 adds by default.
    os.environ.setdefault("AWS_REQUEST_CHECKSUM_CALCULATION", "when_required")
    os.environ.setdefault("AWS_RESPONSE_CHECKSUM_VALIDATION", "when_required")
    STORAGES["default"] = {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {"bucket_name": S3_BUCKET, "max_memory_size": 32 * 1024**2},
    }
if REDIS_URL:
    INSTALLED_APPS += ["django_rq"]
    TASKS["default"]["BACKEND"] = "django_tasks_rq.RQBackend"
    RQ_QUEUES = {
        name: {"URL": REDIS_URL, "DEFAULT_TIMEOUT": -1, "DEFAULT_RESULT_TTL": 60} for name in JOB_QUEUES
    }
    CHANNEL_LAYERS = {
        "default": {
            "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
            "CONFIG": {"hosts": [REDIS_URL]},
        }
    }

AUTH_USER_MODEL = "projects.User"
AUTHENTICATION_BACKENDS = ["annotator.projects.sessions.Users"]
SESSION_ENGINE = "annotator.projects.sessions"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
# Cookies ignore ports, so Django's default names would collide with other sites on the same machine.
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "joinery_session", "joinery_csrf"
if PUBLIC_URL.startswith("https:"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = ["^health/$", "^phone/"]  # MultiScan's iOS app knows only plain HTTP
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # They ask for HSTS on subdomains and in browsers' built-in lists, which would bind the lab's other sites.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
else:
    SECURE_CROSS_ORIGIN_OPENER_POLICY = None  # browsers reject it over plain HTTP

DATA_UPLOAD_MAX_MEMORY_SIZE = 64 * 1024**2
DATA_UPLOAD_MAX_NUMBER_FILES = 900  # each holds a file descriptor while it arrives
DATA_UPLOAD_MAX_NUMBER_FIELDS = 1000

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0
WHITENOISE_IMMUTABLE_FILE_TEST = r"^/static/hashed/"

USE_I18N = False
TIME_ZONE = "UTC"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "timed": {
            "class": "annotator.core.log_format.WithoutSecrets",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "timed"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "ERROR"},
        **{name: {"level": os.environ.get("JOINERY_LOG", "info").upper()} for name in ("annotator", "api")},
    },
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "api.common.authentication.TokenAuthentication",
        "api.common.authentication.PageAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "api.common.defaults.AlwaysJson",
    "DEFAULT_PAGINATION_CLASS": "api.common.defaults.Pages",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "api.common.views.handle_exception",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Joinery",
    "DESCRIPTION": "Make a token on your account page, and send it as `Authorization: Bearer TOKEN`.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None, "filter": True},
    "POSTPROCESSING_HOOKS": [
        "api.common.openapi.require_answered_fields",
        "api.common.structs.add_struct_schemas",
    ],
}
