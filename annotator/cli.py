"""The `joinery` command."""

import atexit
import gc
import os
import signal
import sys
from importlib.metadata import version

USAGE = """\
usage: joinery COMMAND [OPTIONS]

  serve    run the web server and the job workers
  import   add scans or manuals to a project
  export   write a project's dataset
  score    score a model's predictions against approved work
  propose  offer a model's predictions to annotators
  link     print a one-time link that signs someone in
  backup   write the whole installation to one file
  restore  fill a new installation from such a file
  worker   run jobs alone, on another machine

"joinery COMMAND --help" lists a command's options. Django's own commands work too."""


class Terminated(BaseException):
    pass


def main() -> None:
    words = sys.argv[1:]
    if words in ([], ["-h"], ["--help"]):
        return print(USAGE)
    if words == ["--version"]:
        return print(version("joinery-annotator"))
    # Both signals unwind the stack, so that nothing half made is left behind.
    signal.signal(signal.SIGTERM, _terminate)
    try:
        _run_command(words)
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)
    except Terminated:
        # To end by the signal itself is what service managers take for a clean stop.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)


def _terminate(*_: object) -> None:
    raise Terminated


def _run_command(words: list[str]) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "annotator.settings"
    # The matrices here are small, and BLAS threads would only spin on the cores that serve requests.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Looking for garbage among the libraries' objects would take a third of a short command's time.
    gc.disable()
    import django
    from django.core.management import execute_from_command_line

    django.setup()
    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)
    execute_from_command_line(["joinery", *words])
