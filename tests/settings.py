import atexit
import os
import shutil
import tempfile

os.environ["JOINERY_DATA"] = tempfile.mkdtemp(prefix="joinery-test-")
atexit.register(shutil.rmtree, os.environ["JOINERY_DATA"], ignore_errors=True)
for name in ("DATABASE_URL", "REDIS_URL", "JOINERY_S3_BUCKET", "JOINERY_URL"):
    os.environ.pop(name, None)  # tests never touch a real installation
if os.environ.get("JOINERY_TEST_SERVERS"):
    from tests.harness.services import lab_servers

    _running = lab_servers(with_s3=False)
    os.environ.update(_running.__enter__().environment)
    atexit.register(_running.__exit__, None, None, None)

from annotator.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
LOGGING["loggers"]["annotator"]["level"] = "WARNING"  # noqa: F405
TASKS["default"]["BACKEND"] = "django.tasks.backends.immediate.ImmediateBackend"  # noqa: F405
WHITENOISE_AUTOREFRESH = True  # else every test client would list all static files
