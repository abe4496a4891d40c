"""Random keys, clicks and double clicks in a workspace of either kind, and what must hold afterwards."""

import random

import numpy as np
from playwright.sync_api import expect

from annotator.documents.runs import from_runs

WORDS = [
    "chair",
    "door",
    "cabinet: door",
    ":handle",
    "wall 1",
    "remove",
    "0",
    "1",
    "-3",
    "90",
    "0, 0, 1",
    "é <b>",
]
FIELD_KEYS = ["Enter", "Enter", "Enter", "Tab", "ArrowDown", "Escape"]
# Edits are pressed more often than they are listed.
COMMON_KEYS = ["Enter", "Enter", "ArrowDown", "ArrowDown", "Delete", "Control+z", "Control+Shift+z"]
KEY_NAMES = {"↑": "ArrowUp", "↓": "ArrowDown", "←": "ArrowLeft", "→": "ArrowRight", "Ctrl": "Control"}
# Changing tabs is the caller's choice, and reviewing changes what no undo takes back.
SKIPPED_GROUPS = ["Pointer", "Tabs", "Review"]
# A tab's own keys make most of the edits, so they are chosen more often.
RARE_GROUPS = ["Seeing", "General"]

SHORTCUTS = """skipped => [...document.querySelectorAll(".sheet section")]
    .filter(section => !skipped.includes(section.querySelector("h3").textContent))
    .flatMap(section => [...section.querySelectorAll("kbd")].map(key => key.textContent))"""
# The middle and the name of each control that a click would reach.
CONTROLS = """() => [...document.querySelectorAll("button:enabled, input:enabled")].flatMap(control => {
    const { x, y, width, height } = control.getBoundingClientRect();
    const at = [x + width / 2, y + height / 2];
    const isReached = control.contains(document.elementFromPoint(...at));
    const isSkipped = control.matches("[type=file], :is(.top-bar, .review-drawer) *");
    return isReached && !isSkipped ? [[at, control.ariaLabel ?? control.textContent]] : [];
})"""
PAGE_AS_OPS = """() => {
    const state = globalThis.joineryState, ops = [];
    for (const [kind, records] of state.kinds)
        for (const [id, fields] of records) ops.push({ op: "set", kind, id, fields });
    for (const [array, slots] of state.arrays) {
        const runs = new Map();
        for (let start = 0, end = 1; start < slots.length; start = end++) {
            while (slots[end] === slots[start]) end++;
            if (!runs.has(slots[start])) runs.set(slots[start], []);
            runs.get(slots[start]).push(start, end - start);
        }
        for (const [slot, some] of runs)
            if (slot) ops.push({ op: "paint", array, label: state.idOf(slot), runs: some });
    }
    return JSON.parse(JSON.stringify(ops));
}"""


def contents(ops):
    """A document's records and painted elements, in a form that can be compared."""
    found = {}
    for op in ops:
        if op["op"] == "set":
            found[op["kind"], op["id"]] = op["fields"]
        else:
            found[op["array"], op["label"]] = from_runs(op["runs"], 2**31).astype(np.int64).tobytes()
    return found


class Monkey:
    """The workspace must be open, for someone who has not edited its document yet."""

    def __init__(self, workspace, seed):
        self.workspace, self.page, self.random = workspace, workspace.page, random.Random(seed)
        self.start, self.steps, self.faults = self._on_server(), [], []
        self.page.on("response", self._note_fault)
        self.page.on("pageerror", lambda error: self.faults.append(error.stack))

    def play(self, tab, count):
        """Takes that many random steps, starting on a tab."""
        self._settle()
        self.page.get_by_role("tab", name=tab, exact=True).click()
        self.steps.append(f"tab {tab}")
        keys = self._shortcuts() + COMMON_KEYS * 4
        for _ in range(count):
            if self.page.locator(":focus:is(input:not([type=range], [type=checkbox]), textarea)").count():
                self._type()
            elif self.page.locator("dialog[open]").count() and self.random.random() < 0.6:
                self._press(self.random.choice(FIELD_KEYS))
            else:
                actions = [
                    lambda: self._press(self.random.choice(keys)),
                    self._click_control,
                    self._use_canvas,
                ]
                self.random.choices(actions, [5, 3, 3])[0]()
            assert not self.faults, self._story()

    def check(self):
        """The page equals the server, and undoing everything gives both the starting state."""
        self._settle()
        self._expect_agreement()
        undo = self.page.locator(".top-bar").get_by_role("button", name="Undo", exact=True)
        while undo.is_enabled():
            undo.click(force=True)
        assert self._expect_agreement() == self.start, self._story()
        assert not self.faults, self._story()

    def _press(self, key):
        times = self.random.choice([1, 1, 1, 2])
        self.steps.append(f"press {key} x{times}")
        self.workspace.press(*[key] * times)

    def _type(self):
        word = self.random.choice(WORDS)
        self.steps.append(f"type {word!r}")
        self.page.keyboard.insert_text(word)
        self._press(self.random.choice(FIELD_KEYS))

    def _click_control(self):
        at, name = self.random.choice(self.page.evaluate(CONTROLS))
        self.steps.append(f"double-click {name!r}")
        self.page.mouse.dblclick(*at)

    def _use_canvas(self):
        canvases = [each.bounding_box() for each in self.page.locator("canvas:visible").all()]
        box = self.random.choice([each for each in canvases if each])
        points = [
            (
                round(box["x"] + box["width"] * self.random.uniform(0.25, 0.75)),
                round(box["y"] + box["height"] * self.random.uniform(0.25, 0.75)),
            )
            for _ in range(self.random.choice([1, 1, 2, 3]))
        ]
        if len(points) == 1 and self.random.random() < 0.5:
            self.steps.append(f"double-click at {points[0]}")
            self.page.mouse.dblclick(*points[0])
        else:
            self.steps.append(f"drag through {points}")
            self.workspace.drag_pixels(*points)

    def _shortcuts(self):
        self.page.get_by_role("button", name="Shortcuts", exact=True).click()
        expect(self.page.locator(".sheet")).to_be_visible()
        keys = self.page.evaluate(SHORTCUTS, SKIPPED_GROUPS)
        keys += 2 * self.page.evaluate(SHORTCUTS, SKIPPED_GROUPS + RARE_GROUPS)
        self._settle()
        for shown, name in KEY_NAMES.items():
            keys = [key.replace(shown, name) for key in keys]
        return [key.lower() if len(key) == 1 else key for key in keys]

    def _settle(self):
        """Leaves whatever field or dialog has the keyboard."""
        self.workspace.press("Escape")
        while self.page.locator("dialog[open]").count():
            self.workspace.press("Escape")

    def _expect_agreement(self):
        """A tool's late answer may still make an edit, so it compares until both sides stand still."""
        earlier = None
        while True:
            self.workspace.expect_status("saved")
            pair = contents(self.page.evaluate(PAGE_AS_OPS)), self._on_server()
            if pair == earlier:
                assert pair[0] == pair[1], self._story()
                return pair[1]
            earlier = pair

    def _on_server(self):
        return contents(self.workspace.client.get(f"documents/{self.workspace.scan['document']}/")["ops"])

    def _note_fault(self, response):
        if response.status >= 500 or (not response.ok and "/patches/" in response.url):
            self.faults.append(
                f"{response.status} from {response.url} for {response.request.post_data}"[:2000]
            )

    def _story(self):
        return "\n".join([*self.steps, *self.faults])
