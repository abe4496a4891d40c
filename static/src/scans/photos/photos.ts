import { batch, computed, effect, signal } from "@preact/signals";
import { MathUtils } from "three";
import { api, request } from "../../api";
import type { BestPhotos, Photo } from "../../api-types";
import { finished } from "../../jobs";
import { stored } from "../../ui/stored";
import { toast } from "../../ui/toasts";
import { unpackArrays } from "../../viewport/packed";
import type { Workspace } from "../workspace";

/** So that a held arrow key does not ask about every label that it passes. */
const SETTLE_MS = 150;

type Subject = { label: string } | { face: number };

/** The face at each pixel of a photo, or -1. */
export interface FaceMap {
  width: number;
  faces: Int32Array;
}

/** The best photos of the selection or of a spot, and which of them is shown. */
export class Photos {
  readonly isOpen = stored("photos.open", false);
  readonly isLarge = stored("photos.large", false);
  readonly showsLabels = signal(true);
  readonly subject = signal<Subject | null>(null);
  readonly best = signal<BestPhotos | null>(null);
  readonly position = signal(0);
  /** What is being waited for, or what went wrong. */
  readonly status = signal("");
  readonly hasFailed = signal(false);
  /** Changes whenever photos must be blanked differently. */
  readonly privacy = computed(() => this.workspace.scan.privateStamp);
  /** The label that was last clicked in a photo. Selecting it leaves that photo in view. */
  private clicked?: string;
  private asked = 0;

  constructor(readonly workspace: Workspace) {
    const { scan } = workspace;
    const selected = computed(() =>
      scan.active && scan.isPainted(scan.active) ? scan.active.id : undefined,
    );
    const frame = computed(() => JSON.stringify(scan.frame.value));
    effect(() => {
      const label = selected.value;
      if (label && label !== this.clicked && !workspace.toolbox.smart.clicks.peek().length)
        this.subject.value = { label };
      if (label !== this.clicked) this.clicked = undefined;
    });
    effect(() => {
      const subject = this.subject.value;
      void frame.value;
      if (!this.isOpen.value || !subject) return;
      const timer = setTimeout(() => this.ask(subject), SETTLE_MS);
      return () => clearTimeout(timer);
    });
  }

  get photo(): Photo | undefined {
    return this.best.value?.photos[this.position.value];
  }

  get title(): string {
    const subject = this.subject.value;
    if (!subject) return "Photos";
    return "face" in subject
      ? "This spot"
      : (this.workspace.scan.labels.value.get(subject.label)?.fullName ?? "Photos");
  }

  showSpot(): void {
    const { input, display } = this.workspace;
    const hit = input.pointer.value && display.viewport.pick(input.pointer.value);
    if (hit) [this.subject.value, this.isOpen.value] = [{ face: hit.face }, true];
    else toast("Point at the scan first.");
  }

  step(by: number): void {
    const count = this.best.value?.photos.length ?? 0;
    if (count) this.position.value = (this.position.value + by + count) % count;
  }

  retry(): void {
    if (this.subject.value) this.subject.value = { ...this.subject.value };
  }

  /** What has no label yet goes to smart select, so that it can be named from its photo. */
  click(face: number, withShift: boolean): void {
    const { scan, toolbox } = this.workspace;
    const label = scan.labelAt(face);
    if (toolbox.inUse.value && (!label || toolbox.smart.isChoosing)) {
      if (!toolbox.smart.isChoosing && !scan.active?.owner && scan.active && scan.isPainted(scan.active))
        scan.select(null);
      toolbox.current.value = "smart";
      toolbox.smart.click(face, withShift);
    } else if (label) {
      this.clicked = label.id;
      scan.select(label.id);
    } else toast("That has no label yet. Paint it in the Labels tab.");
  }

  /** The view keeps Z up, so it does not lean as the camera did. */
  standAtPhoto(): void {
    const { photo } = this;
    if (!photo) return;
    const { pose, intrinsic, size } = photo;
    const { viewport, navigation } = this.workspace.display;
    const upright = (this.best.value?.quarter_turns ?? 0) % 2 ? 0 : 1;
    navigation.walking.value = true;
    viewport.rig.flyTo({
      position: [pose[3], pose[7], pose[11]],
      yaw: Math.atan2(-pose[2], pose[6]),
      pitch: Math.asin(MathUtils.clamp(pose[10], -1, 1)),
      fov: MathUtils.radToDeg(2 * Math.atan(size[upright] / 2 / intrinsic[4 * upright])),
    });
  }

  /** Private marks that are still on their way are saved first, so that the server blanks them. */
  async picture({ frame }: Photo, isSmall: boolean, signal: AbortSignal): Promise<ImageBitmap> {
    await this.workspace.scan.document.sync.flush();
    const response = await request("GET", `${this.path}${frame}/?small=${isSmall}`, undefined, signal);
    return createImageBitmap(await response.blob());
  }

  async faceMap({ frame }: Photo, signal: AbortSignal): Promise<FaceMap> {
    const response = await request("GET", `${this.path}${frame}/faces/`, undefined, signal);
    return unpackArrays(await response.arrayBuffer());
  }

  private get path() {
    return `scans/${this.workspace.scan.id}/photos/` as const;
  }

  private async ask(subject: Subject): Promise<void> {
    const asked = ++this.asked;
    const say = (text: string, hasFailed = false) => {
      if (asked === this.asked) [this.status.value, this.hasFailed.value] = [text, hasFailed];
    };
    const query = "face" in subject ? `face=${subject.face}` : `label=${subject.label}`;
    try {
      say("Looking for photos…");
      await this.workspace.scan.document.sync.flush();
      let best = await api("GET", `${this.path}?${query}`);
      if (!best.is_prepared) {
        await finished(await api("POST", this.path), ({ message }) => say(`This is needed once. ${message}`));
        best = await api("GET", `${this.path}?${query}`);
      }
      if (asked === this.asked) batch(() => ([this.best.value, this.position.value] = [best, 0]));
      say(best.photos.length ? "" : "No photo shows this.");
    } catch (error) {
      if (asked === this.asked) this.best.value = null;
      say((error as Error).message, true);
    }
  }
}
