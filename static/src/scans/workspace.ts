import { signal } from "@preact/signals";
import { Box3, Vector3 } from "three";
import { api } from "../api";
import { context } from "../context";
import { openDocument } from "../document/connection";
import { deleteItem } from "../ui/deleting";
import { counted } from "../ui/format";
import { toast, toastError } from "../ui/toasts";
import { announce } from "../ui/undoing";
import { Input } from "../viewport/input";
import { type SegmentData, Segments } from "../viewport/segments";
import { Surface } from "../viewport/surface";
import type { MeshData } from "../viewport/triangles";
import { Viewport } from "../viewport/viewport";
import { Display } from "./display";
import { fetchArrays, loadTextures } from "./files";
import * as edits from "./label-edits";
import type { Label } from "./labels";
import type { Category, Suggestion, Surroundings } from "./naming";
import { Painter } from "./painter";
import { Scan } from "./scan";
import { Toolbox } from "./toolbox";

export type Prompt = "label" | "part" | "search" | "rename" | "merge" | "move" | "help" | "frame";

interface Gap {
  area: number;
  face: number;
  radius: number;
}

/** One open scan with its tools, and the actions that the panels and the keyboard share. */
export class Workspace {
  readonly painter: Painter;
  readonly input: Input;
  readonly toolbox: Toolbox;
  /** The field or dialog that has been asked for. */
  readonly prompt = signal<Prompt | null>(null);
  private lastGap = { version: -1, position: 0 };

  static async open(): Promise<Workspace> {
    const segments = fetchArrays<SegmentData>(context.scan, "segments");
    const [[data, surface], document, vocabulary] = await Promise.all([
      fetchArrays<MeshData>(context.scan, "mesh").then((data) => [data, new Surface(data)] as const),
      openDocument(context.scan.document),
      api<Category[]>("GET", `projects/${context.project.id}/vocabulary/`),
    ]);
    const scan = new Scan(context.scan.id, document, surface);
    const viewport = new Viewport(surface);
    const workspace = new Workspace(
      scan,
      new Display(scan, viewport, data.origin, context.scan.document),
      vocabulary,
    );
    workspace.painter.segments.value = new Segments(await segments);
    document.sync.onNotice = toast;
    loadTextures(context.scan, data, viewport).catch(toastError);
    return workspace;
  }

  private constructor(
    readonly scan: Scan,
    readonly display: Display,
    readonly vocabulary: Category[],
  ) {
    this.painter = new Painter(scan, display);
    this.input = new Input(display.viewport, display.navigation);
    this.toolbox = new Toolbox(this.painter, this.input);
    this.painter.onNoLabel = () => {
      toast("Name what you are painting first.");
      this.prompt.value = "label";
    };
  }

  get surroundings(): Surroundings {
    const { scan, vocabulary } = this;
    const isAwaited = (label: Label) => !scan.isPainted(label);
    return { labels: scan.labels.value, vocabulary, current: scan.active, isAwaited };
  }

  paintWith(suggestion: Suggestion): void {
    this.apply(edits.create(suggestion));
    const { active } = this.scan;
    if (active && this.display.isHidden(active)) this.display.isolated.value = null;
    this.toolbox.resumePainting();
    if (this.toolbox.smart.isChoosing) void this.toolbox.smart.accept();
  }

  /** To a name that exists, it is a merge. With `onlyHere`, the scene's other scans keep the old name. */
  rename(label: Label, suggestion: Suggestion, onlyHere: boolean): void {
    const existing = (suggestion.part ?? suggestion.object).label;
    if (existing === label) return;
    if (suggestion.part && suggestion.object.label === label) toast("An object cannot be a part of itself.");
    else if (existing) this.merge(label, existing);
    else
      this.apply(onlyHere ? edits.renameHere(label, suggestion, this.scan) : edits.rename(label, suggestion));
  }

  merge(source: Label, target: Label): void {
    if (this.refusesLocked(source, target)) return;
    this.announce(
      `Merged ${source.fullName} into ${target.fullName}.`,
      this.apply(edits.merge(source, target, this.scan)),
    );
  }

  move(part: Label, owner: Label): void {
    const everywhere = this.scan.isUsedElsewhere(part) ? ", in every scan of the scene" : "";
    this.announce(`Moved ${part.name} to ${owner.name}${everywhere}.`, this.apply(edits.moveTo(part, owner)));
  }

  remove(label: Label): void {
    if (this.refusesLocked(label, ...label.parts)) return;
    const where = this.scan.isUsedElsewhere(label) ? " from this scan" : "";
    const { scan } = this;
    const parts = label.parts.filter((part) => scan.isPainted(part)).length;
    const siblings = label.owner?.parts ?? scan.labels.value.objects;
    deleteItem(scan.document.replica, {
      what: `${label.fullName}${parts ? ` and its ${counted(parts, "part")}` : ""}${where}`,
      item: label,
      siblings: siblings.filter((each) => each === label || scan.isHere(each)),
      remove: () => scan.edit(edits.remove(label)),
      select: (neighbour) => scan.select(neighbour?.id ?? null),
    });
  }

  /** Flies to the largest patch without a label; asked again, to the next largest. */
  async showGap(): Promise<void> {
    const { sync, replica } = this.scan.document;
    await sync.flush();
    const { patches } = await api<{ patches: Gap[] }>("GET", `scans/${this.scan.id}/unlabelled/`);
    if (!patches.length) return toast("Every face has a label.");
    const version = replica.version.value;
    const position = this.lastGap.version === version ? (this.lastGap.position + 1) % patches.length : 0;
    this.lastGap = { version, position };
    const { face, radius, area } = patches[position];
    const { surface } = this.scan;
    if (!surface.isShown(face)) this.display.showAll();
    const box = new Box3().setFromCenterAndSize(surface.centroid(face), new Vector3().setScalar(radius));
    this.display.navigation.show(box, surface.normal(face));
    const size = area < 0.1 ? `${Math.ceil(area * 1e4)} cm²` : `${area.toFixed(1)} m²`;
    toast(`${position ? `Unlabelled patch ${position + 1}` : "The largest unlabelled patch"}: ${size}.`);
  }

  private apply({ ops, id }: edits.Edit): string | undefined {
    const patch = this.scan.edit(ops);
    this.scan.select(id);
    return patch;
  }

  private announce(text: string, patch: string | undefined): void {
    announce(this.scan.document.replica, text, patch);
  }

  private refusesLocked(...labels: Label[]): boolean {
    const locked = labels.find((label) => this.display.isLocked(label));
    if (locked) toast(`${locked.fullName} is locked. Unlock it first.`);
    return locked !== undefined;
  }
}
