"""A small model of a project: what must be released, and who may see what. It knows nothing of the server."""

from dataclasses import dataclass, field

FACES = 24
PHASES = ("quality", "labels", "boxes", "motion")
WAITING, RETURNED, DONE = "waiting", "returned", "done"


@dataclass(eq=False)
class Label:
    """States share these, so renaming one renames it in every revision."""

    id: str
    category: str
    parent: Label | None = None

    @property
    def name(self):
        return f"{self.parent.category}:{self.category}" if self.parent else self.category


def names_of(faces):
    return [label.name if label else "" for label in faces]


@dataclass(eq=False)
class Scan:
    row: dict  # as the API gave it last
    file: bytes = b""
    original: Scan | None = None
    blind: str | None = None  # the annotator of a copy, until it is finished
    faces: list = field(default_factory=lambda: [None] * FACES)
    private: set = field(default_factory=set)
    phases: dict = field(default_factory=lambda: dict.fromkeys(PHASES, WAITING))
    released: list | None = None  # the faces as they last stood approved
    is_edited_since: bool = False
    history: list = field(default_factory=list)  # revisions, each with its faces
    comments: int = 0
    is_deleted: bool = False

    @property
    def is_rejected(self):
        return self.phases["quality"] == RETURNED

    def edited(self, revision):
        self.history.append((revision, list(self.faces)))
        self.is_edited_since = True
        if self.phases["labels"] == DONE:
            self.phases["labels"] = WAITING

    def approve(self, phases, overrules):
        """Whether it must be accepted."""
        if self.is_rejected and not (overrules and "quality" in phases):
            return False
        chosen = [name for name in phases if overrules or self.phases[name] != RETURNED]
        self.phases |= dict.fromkeys(chosen, DONE)
        if set(self.phases.values()) == {DONE}:
            self.released, self.is_edited_since = list(self.faces), False
        return True

    def take_back(self, phase, status):
        """An earlier approved state stays released, unless it holds the very work that is taken back."""
        self.phases[phase] = status
        if not (phase == "labels" and self.is_edited_since):
            self.released = None


@dataclass
class Archive:
    job: str
    is_release: bool
    scans: list
    status: str = "available"


@dataclass
class Team:
    roles: dict  # by username; those who have been removed are missing
    scans: list = field(default_factory=list)
    labels: list = field(default_factory=list)
    archives: list = field(default_factory=list)
    used_ids: set = field(default_factory=set)

    def originals(self):
        return [scan for scan in self.scans if not scan.original and not scan.is_deleted]

    def copies_of(self, original):
        return [scan for scan in self.scans if scan.original is original]

    def is_live(self, scan):
        return not scan.is_deleted and not (scan.original and scan.original.is_deleted)

    def may_see(self, name, scan):
        is_blind = any(copy.blind == name for copy in self.copies_of(scan.original or scan))
        return name in self.roles and self.is_live(scan) and (scan.blind == name or not is_blind)

    def may_edit(self, name, scan):
        return self.may_see(name, scan) and (not scan.original or scan.blind == name)

    def dataset(self, include_unapproved):
        """Each scan that an export must hold, with its faces."""
        latest = {scan: scan.faces for scan in self.originals() if not scan.is_rejected}
        approved = {scan: scan.released for scan in self.originals() if scan.released is not None}
        return latest if include_unapproved else approved

    def rename(self, old, new, of_parts):
        for label in self.labels:
            if (label.category, bool(label.parent)) == (old, of_parts):
                label.category = new

    def recall(self, scan):
        for archive in self.archives:
            if scan in archive.scans and archive.status != "deleted":
                archive.status = "withheld" if archive.is_release else "deleted"

    def withdraw(self, copy):
        copy.blind, copy.is_deleted = None, True

    def remove(self, name):
        del self.roles[name]
        for copy in self.scans:
            if copy.blind == name:
                self.withdraw(copy)
