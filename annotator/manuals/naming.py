"""A manual's category and name are folders in exports, so they must suit every file system."""

import re
import unicodedata

from django.db import transaction

from annotator.projects.models import Project

from .models import Manual, live_manuals

FORBIDDEN = re.compile(r'[\x00-\x1f\x7f\ud800-\udfff/\\:*?"<>|]')
# Windows takes these for devices, whatever follows a dot.
DEVICE = re.compile(r"^(CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[0-9¹²³])(?= *(\.|$))", re.IGNORECASE)


def folder_name(text: str) -> str:
    name = FORBIDDEN.sub("_", text).encode()[:160].decode(errors="ignore")
    return DEVICE.sub(r"\1_", name[:74].strip(" ."))


def free_names(manual: Manual, others: list[Manual] | None = None) -> tuple[str, str]:
    """The category as the other manuals spell it, and a name that none of them has in that category."""
    if others is None:
        others = [other for other in _manuals_of(manual.project) if other.pk != manual.pk]
    category, name = _usable(manual.category), _usable(manual.name)
    siblings = [other for other in others if _folded(other.category) == _folded(category)]
    taken = {_folded(sibling.name) for sibling in siblings}
    variants = [name, *(f"{name[:74]}_{number}" for number in range(2, len(taken) + 2))]
    free = next(variant for variant in variants if _folded(variant) not in taken)
    return siblings[0].category if siblings else category, free


@transaction.atomic
def rename_unusable(project: Project) -> list[str]:
    """Mends the names that earlier versions accepted, and returns a notice for each."""
    manuals, notices = _manuals_of(project), []
    for position, manual in enumerate(manuals):
        old_id, names = manual.export_id, free_names(manual, manuals[:position])
        if names != (manual.category, manual.name):
            manual.category, manual.name = names
            manual.save(update_fields=["category", "name"])
            notices.append(f"{old_id} is now {manual.export_id}, so that every system can hold its folder.")
    return notices


def _manuals_of(project: Project) -> list[Manual]:
    """Oldest first, without second annotators' copies."""
    manuals = live_manuals().filter(project=project, document__original=None)
    return list(manuals.select_related(None).only("category", "name").order_by("pk"))


def _usable(name: str) -> str:
    return DEVICE.sub(r"\1_", name)


def _folded(name: str) -> str:
    """Equal for names that Windows or macOS takes for the same folder."""
    return unicodedata.normalize("NFD", name).casefold()
