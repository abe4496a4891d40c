"""What the commands that take a model's predictions share."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from annotator.core.errors import Refused
from annotator.formats.bundle import Bundle, Member, unzip
from annotator.formats.datasets.predictions import Predictions
from annotator.formats.errors import FormatError
from annotator.formats.meshes.readers import suffix
from annotator.projects.predictions import require_some


@contextmanager
def predictions_in(paths: list[Path]) -> Iterator[Predictions]:
    """Files, folders or zip archives. The masks that a file names may lie beside it or just below."""
    members: dict[str, Member] = {}
    files: list[str] = []
    try:
        with ExitStack() as archives:
            for path in paths:
                if not path.exists():
                    raise FormatError(str(path), "there is no such file or folder.")
                if suffix(path.name) == ".zip" and path.is_file():
                    found = unzip(path.as_posix(), archives.enter_context(path.open("rb")))
                    members, files = members | found, [*files, *found]
                    continue
                folder, named = (path, []) if path.is_dir() else (path.parent, [path.name])
                inside = Bundle.of_folder(folder, named).members
                members |= {(folder / name).as_posix(): member for name, member in inside.items()}
                files += [(folder / name).as_posix() for name in named or inside]
            bundle = Bundle(members)
            predictions = Predictions.among(bundle, [name for name in set(files) if name in bundle.members])
            yield require_some(predictions) if paths else predictions
    except FormatError as error:
        raise Refused(str(error)) from error
