"""Files sent to the server, and the job that imports them."""

from contextlib import ExitStack
from functools import partial

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile

from annotator.errors import Refused
from annotator.formats.bundle import TOO_LARGE, Bundle, Member, clean_name, unzip
from annotator.formats.discovery import Skipped, find_scans
from annotator.formats.errors import MAX_BYTES, FormatError
from annotator.formats.meshes import suffix
from annotator.projects import jobs
from annotator.projects.models import Job, Project, User
from annotator.projects.storage import delete_folder, list_folder

from .importing import Importer
from .models import Scan, Scene


def start_import(
    project: Project,
    author: User,
    files: list[tuple[str, UploadedFile]],
    scene: Scene | None,
    details: dict[str, str],
) -> Job:
    names = [clean_name(name) or "unnamed" for name, _ in files]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise Refused(f"{twice}: two files have this name. Send them in their folders, or one at a time.")
    tops = list(dict.fromkeys(name.split("/")[0] for name in names))
    title = tops[0][:150] + (f" and {len(tops) - 1} more" if len(tops) > 1 else "")
    arguments = {"names": names, "scene": scene and scene.pk, "details": details}
    job = Job(project=project, author=author, kind="import", title=title, arguments=arguments)
    try:
        for number, (_, file) in enumerate(files):
            default_storage.save(f"{job.folder}/{number}", file)
        return jobs.start(job)
    except BaseException:
        delete_folder(job.folder)
        raise


def run_import(job: Job, report: jobs.Report) -> str:
    scene = job.project.scenes.filter(pk=job.arguments["scene"]).first()
    importer = Importer(job.project, job.author, scene, job.arguments["details"], report, scans_folder(job))
    with ExitStack() as archives:
        members: dict[str, Member] = {}
        errors = []
        for number, name in enumerate(job.arguments["names"]):
            stored = f"{job.folder}/{number}"
            if suffix(name) != ".zip":
                members[name] = Member(default_storage.size(stored), partial(default_storage.open, stored))
                continue
            try:
                members |= unzip(name, archives.enter_context(default_storage.open(stored)))
            except FormatError as error:
                errors.append(error)
        if sum(member.size for member in members.values()) > MAX_BYTES:
            raise Refused(f"{job.title}: {TOO_LARGE}")
        bundle = Bundle(members)
        candidates, unknown = find_scans(
            bundle, bundle.members, [name for name in members if "/" not in name]
        )
        outcomes = [*errors, *unknown, *importer.run(bundle, candidates)]
    scans = [each for each in outcomes if isinstance(each, Scan)]
    messages = [str(each) for each in outcomes if type(each) is FormatError]
    job.result = {
        "scans": [scan.pk for scan in scans],
        "errors": messages,
        "notices": [f"{scan.name}: {notice}" for scan in scans for notice in scan.notices],
    }
    job.result["notices"] += [f"Skipped {each}" for each in outcomes if isinstance(each, Skipped)][:20]
    if not scans:
        raise Refused(messages[0] if messages else f"{job.title}: it holds no files.")
    return (
        f"Imported {len(scans)} scan{'s' * (len(scans) > 1)}." + bool(messages) * f" {len(messages)} failed."
    )


def clean_up(job: Job) -> None:
    """Removes the upload, and whatever a killed worker had half stored."""
    delete_folder(job.folder)
    for name in list_folder(scans_folder(job))[0]:
        if not Scan.objects.filter(folder=(folder := f"{scans_folder(job)}/{name}")).exists():
            delete_folder(folder)


def scans_folder(job: Job) -> str:
    return f"scans/{job.id}"
