import { computed, effect, type Signal, signal, untracked } from "@preact/signals";
import { type Handle, handleTool } from "../viewport/handles";
import type { Gesture, Pointer, Tool } from "../viewport/input";
import { clickOrDrag } from "../viewport/tools/clicking";
import type { Viewport } from "../viewport/viewport";
import { picker } from "./tools/picking";
import type { Workspace } from "./workspace";

/** What the pointer does in a tab whose tools have handles on the selected label. */
export abstract class HandleTools<Id extends string> {
  readonly current: Signal<Id>;
  readonly hovered = signal<string | undefined>(undefined);
  protected readonly viewport: Viewport;

  constructor(
    private readonly workspace: Workspace,
    first: Id,
  ) {
    this.current = signal(first);
    this.viewport = workspace.display.viewport;
  }

  abstract get handles(): Handle[];

  /** Takes up a tool, and gives what it does where there is no handle. */
  protected abstract takeUp(id: Id, select: Tool): Tool;

  /** Takes the pointer, until what it returns is called. */
  use(): () => void {
    const { input, scan, display } = this.workspace;
    const select = picker(scan, display);
    const selected = computed(() => scan.active?.id);
    return effect(() => {
      const id = this.current.value;
      void selected.value;
      untracked(() =>
        input.use(handleTool(this.viewport, () => this.handles, this.hovered, this.takeUp(id, select))),
      );
    });
  }

  /** A drag that shows as a draft, and is saved when it ends. */
  protected drafting<T>(
    start: Pointer,
    draft: Signal<T | undefined>,
    valueAt: (to: Pointer) => T,
    save: (value: T) => void,
  ): Gesture {
    return clickOrDrag(start, () => {}, {
      move: (to) => (draft.value = valueAt(to)),
      end(at) {
        save(valueAt(at));
        draft.value = undefined;
      },
      cancel: () => (draft.value = undefined),
    });
  }
}
