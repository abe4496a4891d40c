import { signal } from "@preact/signals";
import { isTyping } from "../ui/shortcuts";
import { type Navigation, STEPS } from "./navigation";
import type { Point } from "./selection";
import type { Viewport } from "./viewport";

export interface Pointer extends Point {
  shift: boolean;
  /** Control, or Command on a Mac. */
  control: boolean;
  /** Set where a gesture ends, if it was the second press of a double click. */
  isSecond?: boolean;
}

export interface Gesture {
  move?(to: Pointer): void;
  end?(at: Pointer): void;
  cancel?(): void;
}

export interface Tool {
  hover?(at: Pointer): void;
  leave?(): void;
  /** With no gesture returned, the drag moves the view. */
  begin?(at: Pointer): Gesture | undefined;
}

/** Shares the pointer and the keyboard between moving the view and the current tool. */
export class Input {
  /** Where the pointer is over the canvas, unless it is moving the view. */
  readonly pointer = signal<Pointer | null>(null);
  readonly navigating = signal(false);
  private tool: Tool = {};
  private gesture?: Gesture;
  private last: Pointer | null = null;
  private readonly held = new Set<string>();
  private walkFrame = 0;
  private clickCount = 0;

  constructor(
    private readonly viewport: Pick<Viewport, "canvas" | "onRest" | "isMoving">,
    private readonly navigation: Pick<Navigation, "pan" | "orbit" | "zoom" | "step">,
    /** False for a second view, which leaves W A S D to the first. */
    private readonly walks = true,
  ) {
    const { canvas } = viewport;
    canvas.addEventListener("pointerdown", (event) => this.press(event));
    // It follows pointerdown, and unlike that it counts the clicks of a double click.
    canvas.addEventListener("mousedown", (event) => {
      event.preventDefault();
      this.clickCount = event.detail;
    });
    canvas.addEventListener("pointermove", (event) => this.move(event));
    canvas.addEventListener("pointerup", (event) => this.release(event));
    canvas.addEventListener("pointercancel", () => this.cancel());
    canvas.addEventListener("pointerleave", () => this.hover(null));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    addEventListener("keydown", (event) => this.key(event, true));
    addEventListener("keyup", (event) => this.key(event, false));
    addEventListener("blur", () => this.held.clear());
    viewport.onRest = () => this.refresh();
  }

  get isBusy(): boolean {
    return this.gesture !== undefined;
  }

  use(tool: Tool): void {
    this.cancel();
    this.tool.leave?.();
    this.tool = tool;
    this.refresh();
  }

  /** Shows the hover preview afresh. */
  refresh(): void {
    if (!this.gesture) this.hover(this.last);
  }

  cancel(): void {
    const { gesture } = this;
    this.gesture = undefined;
    gesture?.cancel?.();
    this.navigating.value = this.held.has("Space");
  }

  private read(event: MouseEvent): Pointer {
    return {
      x: event.offsetX,
      y: event.offsetY,
      shift: event.shiftKey,
      control: event.ctrlKey || event.metaKey,
    };
  }

  private press(event: PointerEvent): void {
    if (this.gesture || !event.isPrimary) return;
    this.clickCount = 1;
    (document.activeElement as HTMLElement | null)?.blur();
    this.viewport.canvas.setPointerCapture(event.pointerId);
    const at = this.read(event);
    const forTool = event.button === 0 && !event.altKey && !this.held.has("Space");
    this.gesture = forTool ? this.tool.begin?.(at) : undefined;
    if (this.gesture) return;
    this.tool.leave?.();
    this.navigating.value = true;
    this.gesture = event.button === 1 || at.shift ? this.navigation.pan(at) : this.navigation.orbit(at);
  }

  private move(event: PointerEvent): void {
    if (!event.isPrimary) return;
    const at = this.read(event);
    if (!this.gesture) {
      this.hover(at);
      return;
    }
    // A fast curve arrives as one event a frame, with the points between inside it (on HTTPS or localhost).
    const between = this.navigating.value ? [] : (event.getCoalescedEvents?.() ?? []).slice(0, -1);
    for (const { clientX, clientY } of between) {
      this.gesture.move?.({ ...at, x: at.x + clientX - event.clientX, y: at.y + clientY - event.clientY });
    }
    this.gesture.move?.(at);
    this.last = this.pointer.value = at;
  }

  private release(event: PointerEvent): void {
    const { gesture } = this;
    if (!event.isPrimary) return;
    this.gesture = undefined;
    this.navigating.value = this.held.has("Space");
    gesture?.end?.({ ...this.read(event), isSecond: this.clickCount > 1 });
    this.refresh();
  }

  private hover(at: Pointer | null): void {
    this.last = this.pointer.value = at;
    if (this.gesture) return;
    if (at && !this.navigating.value && !this.viewport.isMoving) this.tool.hover?.(at);
    else this.tool.leave?.();
  }

  private wheel(event: WheelEvent): void {
    event.preventDefault();
    if (this.gesture) return;
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    const rate = event.ctrlKey ? 0.01 : 0.0015; // a trackpad's pinch comes as small turns with Control
    this.tool.leave?.();
    this.navigation.zoom(this.read(event), Math.max(-0.4, Math.min(0.4, pixels * rate)));
  }

  private key(event: KeyboardEvent, down: boolean): void {
    if (!down) this.held.delete(event.code);
    else if (isTyping(event) || event.ctrlKey || event.metaKey) return;
    else if (
      event.code in STEPS ||
      (event.code === "Space" && (this.last || event.target === document.body))
    ) {
      event.preventDefault();
      this.held.add(event.code);
      if (this.walks && !this.walkFrame) this.walk(performance.now() - 16);
    }
    if (this.gesture || event.repeat) return;
    this.navigating.value = this.held.has("Space");
    if (this.last && /^(Shift|Control|Meta| )$/.test(event.key)) {
      this.hover({ ...this.last, shift: event.shiftKey, control: event.ctrlKey || event.metaKey });
    }
  }

  private walk(since: number): void {
    const steps = [...this.held].flatMap((code) => (code in STEPS ? [STEPS[code]] : []));
    const now = performance.now();
    this.walkFrame = steps.length && requestAnimationFrame(() => this.walk(now));
    if (!steps.length || (this.gesture && !this.navigating.value)) return;
    const direction = [0, 1, 2].map((axis) => steps.reduce((sum, step) => sum + step[axis], 0));
    this.navigation.step(direction, Math.min((now - since) / 1000, 0.1));
  }
}
