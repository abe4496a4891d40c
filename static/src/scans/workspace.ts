import { signal } from "@preact/signals";
import { Box3, Vector3 } from "three";
import { api } from "../api";
import type { Category } from "../api-types";
import { context } from "../context";
import { openDocument } from "../document/connection";
import { toast, toastError } from "../ui/toasts";
import { Input } from "../viewport/input";
import { type SegmentData, Segments } from "../viewport/segments";
import { Surface } from "../viewport/surface";
import type { MeshData } from "../viewport/triangles";
import { Viewport } from "../viewport/viewport";
import { Details } from "./details/details";
import { Display } from "./display";
import { fetchArrays, loadTextures } from "./files";
import { create } from "./label-edits";
import type { Label } from "./labels";
import { Structure } from "./motion/structure";
import type { Suggestion, Surroundings } from "./naming";
import { OutlineActions } from "./outline-actions";
import { Painter } from "./painter";
import { Scan } from "./scan";
import { Toolbox } from "./toolbox";

export type Prompt = "label" | "part" | "search" | "rename" | "merge" | "move" | "help" | "frame" | "finer";

/** One open scan with its tools, and the actions that the panels and the keyboard share. */
export class Workspace {
  readonly painter: Painter;
  readonly input: Input;
  readonly toolbox: Toolbox;
  readonly structure: Structure;
  readonly outline: OutlineActions;
  /** The field or dialog that has been asked for. */
  readonly prompt = signal<Prompt | null>(null);
  private lastGap = { version: -1, position: 0 };

  static async open(): Promise<Workspace> {
    const segments = fetchArrays<SegmentData>(context.scan, "segments");
    const [[data, surface], document, vocabulary, definitions] = await Promise.all([
      fetchArrays<MeshData>(context.scan, "mesh").then((data) => [data, new Surface(data)] as const),
      openDocument(context.scan.document),
      api("GET", `projects/${context.project.id}/vocabulary/`),
      api("GET", `projects/${context.project.id}/definitions/`),
    ]);
    const scan = new Scan(context.scan.id, document, surface);
    const viewport = new Viewport(surface);
    const workspace = new Workspace(
      scan,
      new Display(scan, viewport, data.origin, context.scan.document),
      vocabulary,
      new Details(scan, definitions),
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
    readonly details: Details,
  ) {
    this.painter = new Painter(scan, display);
    this.input = new Input(display.viewport, display.navigation);
    this.toolbox = new Toolbox(this.painter, this.input);
    this.structure = new Structure(scan, vocabulary);
    this.outline = new OutlineActions(scan, display, this.structure);
    this.painter.onNoLabel = () => {
      toast("Name what you are painting first.");
      this.prompt.value = "label";
    };
  }

  /** What typed names are completed from. `renamed` is the label that will get the name, if one will. */
  surroundings(renamed?: Label): Surroundings {
    const { scan, vocabulary } = this;
    // Giving a shared label the name of another would be a merge in one scan, where a rename in all is meant.
    const takesAwaited = !renamed || !scan.isUsedElsewhere(renamed);
    const isAwaited = (label: Label) => takesAwaited && !scan.isPainted(label);
    return { labels: scan.labels.value, vocabulary, current: scan.active, renamed, isAwaited };
  }

  paintWith(suggestion: Suggestion): void {
    const { ops, id } = create(suggestion);
    this.scan.edit(ops);
    this.scan.select(id);
    const { active } = this.scan;
    if (active && this.display.isHidden(active)) this.display.isolated.value = null;
    this.toolbox.resumePainting();
    if (this.toolbox.smart.isChoosing) this.toolbox.smart.accept();
  }

  /** Flies to the largest patch without a label; asked again, to the next largest. */
  async showGap(): Promise<void> {
    const { sync, replica } = this.scan.document;
    await sync.flush();
    const { patches } = await api("GET", `scans/${this.scan.id}/unlabelled/`);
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
}
