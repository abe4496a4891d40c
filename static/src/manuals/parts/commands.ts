import type { Signal } from "@preact/signals";
import * as icons from "lucide-preact";
import { api } from "../../api";
import type { Runs } from "../../document/patch";
import { toggle } from "../../ui/controls";
import { deleteItem } from "../../ui/deleting";
import { counted } from "../../ui/format";
import type { Command } from "../../ui/shortcuts";
import { toast, toastError } from "../../ui/toasts";
import { announce } from "../../ui/undoing";
import { type Manual, PATH } from "../manual";
import { labelOf, type Part, type Step, titleOf } from "../plan";
import * as edits from "./edits";
import type { PartPainter } from "./painter";
import type { Reshaping } from "./reshaping";

const MOST_PIECES = 100;

/** Asks for a mesh file, and has the server store it. */
function upload(use: (runs: Runs, name: string) => void): void {
  const input = Object.assign(document.createElement("input"), {
    type: "file",
    accept: ".obj,.ply,.stl,.glb,.gltf",
  });
  const send = async (file: File) => {
    const body = new FormData();
    body.append("file", file);
    const { runs } = await api("POST", `${PATH}meshes/`, body);
    use(runs, file.name.replace(/\.\w+$/, "").slice(0, 80));
  };
  input.onchange = () => input.files?.[0] && send(input.files[0]).catch(toastError);
  input.click();
}

/** Such as "step 2" or "steps 1, 3". */
function stepsWhere(manual: Manual, isMeant: (step: Step) => boolean): string {
  const numbers = manual.steps.filter(isMeant).map((step) => step.number);
  return numbers.length ? `${numbers.length > 1 ? "steps" : "step"} ${numbers.join(", ")}` : "";
}

function titleOfAll(parts: Part[]): string {
  return parts.length > 1 ? `parts ${labelOf(parts)}` : titleOf(parts[0]);
}

function mergeSelected(manual: Manual): void {
  const parts = manual.selected;
  const united = stepsWhere(manual, (step) => edits.piecesWith(step, parts).length > 1);
  const hadTwins = edits.twinClasses(manual).some((group) => group.some((part) => parts.includes(part)));
  const sentences = [
    `Merged ${titleOfAll(parts)}.`,
    united && `Their pieces in ${united} became one, with the first one's pose.`,
    hadTwins && "The merged part is no longer marked as alike to any.",
  ];
  const patch = manual.edit(edits.mergeInto(manual, parts.slice(1), parts[0]));
  announce(manual.undoer, sentences.filter(Boolean).join(" "), patch);
}

function deleteSelected(manual: Manual): void {
  const parts = manual.selected;
  const users = stepsWhere(manual, (step) => edits.piecesWith(step, parts).length > 0);
  deleteItem(manual.undoer, {
    what: `${titleOfAll(parts)}${users && `, used in ${users}`}`,
    item: parts[0],
    siblings: manual.parts.value.filter((part) => part === parts[0] || !parts.includes(part)),
    remove: () => manual.edit(edits.mergeInto(manual, parts)),
    select: (neighbour) => (manual.selectedIds.value = neighbour ? [neighbour.id] : []),
  });
}

interface Context {
  manual: Manual;
  painter: PartPainter;
  reshaping: Reshaping;
  isolated: Signal<boolean>;
  /** Called when an empty part has been made. */
  onCreate(): void;
}

export function partCommands({ manual, painter, reshaping, isolated, onCreate }: Context) {
  const having =
    (least: number, most = Number.POSITIVE_INFINITY) =>
    () =>
      manual.selected.length >= least && manual.selected.length <= most;
  const create = (parts: { name?: string; runs: Runs }[]) => {
    const { ops, ids } = edits.create(manual, parts);
    manual.edit(ops);
    manual.selectedIds.value = ids;
  };
  const split = async () => {
    const [part] = manual.selected;
    const { pieces } = await manual.ask("components", { runs: manual.runsOf(part) });
    if (pieces.length === 1)
      return toast(`Part ${part.label} is one connected piece. Press N and paint to split it.`);
    if (pieces.length > MOST_PIECES)
      toast(`It has ${counted(pieces.length, "piece")}. The smallest stay with part ${part.label}.`);
    create(pieces.slice(1, MOST_PIECES).map((runs) => ({ runs })));
  };
  const making = {
    create: {
      name: "New part, to paint out of others",
      keys: ["N"],
      icon: icons.Plus,
      run() {
        create([{ runs: [] }]);
        onCreate();
      },
    },
    add: {
      name: "Add a part from a file",
      keys: ["U"],
      icon: icons.Upload,
      run: () => upload((runs, name) => create([{ name, runs }])),
    },
    isolate: { name: "Show only the selected parts", keys: ["I"], icon: icons.Focus, ...toggle(isolated) },
  } satisfies Record<string, Command>;
  const changing: Command[] = [
    {
      name: "Split into connected pieces",
      keys: ["K"],
      icon: icons.Split,
      isEnabled: () => having(1, 1)() && manual.selected[0].faces > 0 && !manual.isBusy,
      run: () => manual.whileBusy(split()).catch(toastError),
    },
    {
      name: "Merge the selected parts",
      keys: ["J"],
      icon: icons.Merge,
      isEnabled: having(2),
      run: () => mergeSelected(manual),
    },
    {
      name: "Move, turn or scale",
      keys: ["M"],
      icon: icons.Move3d,
      isEnabled: having(1),
      run: () => reshaping.open(false),
    },
    {
      name: "Mirror",
      keys: ["Shift+M"],
      icon: icons.FlipHorizontal2,
      isEnabled: having(1),
      run: () => reshaping.open(false, true),
    },
    {
      name: "Duplicate",
      keys: ["Ctrl+D"],
      icon: icons.Copy,
      isEnabled: having(1),
      run: () => reshaping.open(true),
    },
    {
      name: "Replace with a file",
      keys: ["Shift+U"],
      icon: icons.Replace,
      isEnabled: having(1, 1),
      run() {
        const [part] = manual.selected;
        upload((runs) => manual.edit(edits.replaceFaces(part, runs)));
      },
    },
    {
      name: "Delete",
      keys: ["Delete", "Backspace"],
      icon: icons.Trash2,
      isEnabled: having(1),
      run: () => deleteSelected(manual),
    },
  ];
  const selectAll: Command = {
    name: "Select all parts",
    keys: ["Ctrl+A"],
    run: () => (manual.selectedIds.value = manual.parts.value.map(({ id }) => id)),
  };
  const through: Command = {
    name: "Also take hidden faces",
    keys: ["T"],
    icon: icons.Layers,
    ...toggle(painter.through),
  };

  return { making: Object.values(making), changing, selectAll, through };
}
