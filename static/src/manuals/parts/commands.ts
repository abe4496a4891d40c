import type { Signal } from "@preact/signals";
import * as icons from "lucide-preact";
import { api } from "../../api";
import type { Runs } from "../../document/patch";
import { toggle } from "../../ui/controls";
import { counted } from "../../ui/format";
import type { Command } from "../../ui/shortcuts";
import { toast, toastError } from "../../ui/toasts";
import { type Manual, PATH } from "../manual";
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
    const { runs } = await api<{ runs: Runs }>("POST", `${PATH}meshes/`, body);
    use(runs, file.name.replace(/\.\w+$/, "").slice(0, 80));
  };
  input.onchange = () => input.files?.[0] && send(input.files[0]).catch(toastError);
  input.click();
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
    const { pieces } = await manual.ask<{ pieces: Runs[] }>("components", { runs: manual.runsOf(part) });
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
      isEnabled: having(1, 1),
      run: () => void split().catch(toastError),
    },
    {
      name: "Merge the selected parts",
      keys: ["J"],
      icon: icons.Merge,
      isEnabled: having(2),
      run: () => manual.edit(edits.mergeInto(manual, manual.selected.slice(1), manual.selected[0])),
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
      run: () => manual.edit(edits.mergeInto(manual, manual.selected)),
    },
  ];
  const selectAll: Command = {
    name: "Select all parts",
    keys: ["Ctrl+A"],
    run: () => (manual.selectedIds.value = manual.parts.value.map(({ id }) => id)),
  };
  const through: Command = {
    name: "Also take hidden faces",
    keys: ["X"],
    icon: icons.Layers,
    ...toggle(painter.through),
  };

  return { making: Object.values(making), changing, selectAll, through };
}
