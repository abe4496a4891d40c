import atexit
import os
import shutil
import tempfile

os.environ["JOINERY_DATA"] = tempfile.mkdtemp(prefix="joinery-test-")
atexit.register(shutil.rmtree, os.environ["JOINERY_DATA"], ignore_errors=True)

from annotator.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
TASKS = {"default": {"BACKEND": "django_tasks.backends.immediate.ImmediateBackend"}}
WHITENOISE_AUTOREFRESH = True  # else every test client would list all static files
