"""PostgreSQL, Redis and an S3 server of the tests' own, from the system's packages."""

import logging
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote

import psutil

from .waiting import until


class Service:
    """It listens on a socket in its own folder, so no port can clash."""

    user = None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="joinery-"))
        if self.user:
            shutil.chown(self.folder, self.user)
        self.set_up()
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def set_up(self):
        pass

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = psutil.Popen(self.command, user=self.user, cwd=self.folder, **quiet)
        until(lambda: subprocess.call(self.probe, **quiet) == 0)

    def kill(self):
        self.process.suspend()  # so that it starts no more children
        children = self.process.children()
        for process in (*children, self.process):
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGKILL)
        self.process.wait()
        until(lambda: not any(map(is_alive, children)))


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def postgres_program(name):
    """Debian keeps the server's programs off the path."""
    return str(max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=name))


class Postgres(Service):
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root

    def set_up(self):
        options = ["-D", "data", "-U", "joinery", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(
            [postgres_program("initdb"), *options],
            user=self.user,
            cwd=self.folder,
            check=True,
            capture_output=True,
        )
        self.command = [postgres_program("postgres"), "-D", "data", "-k", self.folder, "-h", ""]
        self.probe = [postgres_program("pg_isready"), "-h", self.folder]
        self.url = f"postgres://joinery@{quote(str(self.folder), safe='')}/postgres"


class Redis(Service):
    def set_up(self):
        self.command = ["redis-server", "--port", "0", "--unixsocket", "socket", "--save", ""]
        self.probe = ["redis-cli", "-s", self.folder / "socket", "ping"]
        self.url = f"unix://{self.folder}/socket"


@contextmanager
def s3():
    """The environment that leads to an empty bucket."""
    import boto3
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    address, bucket = f"http://127.0.0.1:{server.get_host_and_port()[1]}", f"joinery-{os.urandom(4).hex()}"
    boto3.client("s3", "us-east-1", None, False, None, address, "test", "test").create_bucket(Bucket=bucket)
    yield {
        "JOINERY_S3_BUCKET": bucket,
        "AWS_ENDPOINT_URL": address,
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
    }
    server.stop()


@contextmanager
def lab_servers(with_s3=True):
    with ExitStack() as stack:
        postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
        environment = {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url}
        environment |= stack.enter_context(s3()) if with_s3 else {}
        yield SimpleNamespace(postgres=postgres, redis=redis, environment=environment)
