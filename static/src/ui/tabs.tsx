import { effect, signal, untracked } from "@preact/signals";
import { keepFocus } from "./controls";
import type { Command } from "./shortcuts";

export interface Phase {
  name: string;
  key: string;
  /** Called whenever the tab comes to the front. What it returns is called when the tab leaves. */
  open?(): (() => void) | undefined;
}

/** The phases of a workspace, one of which is in front. The address names it, so a reload keeps it. */
export class Tabs<T extends Phase> {
  readonly commands: Command[];
  private readonly anchor = signal(location.hash);

  constructor(readonly all: T[]) {
    this.commands = all.map((tab) => ({
      name: tab.name,
      keys: [tab.key],
      run: () => this.show(tab),
      isOn: () => this.current === tab,
    }));
    addEventListener("hashchange", () => (this.anchor.value = location.hash));
    effect(() => {
      const tab = this.current;
      return untracked(() => tab.open?.());
    });
  }

  get current(): T {
    return this.all.find((tab) => anchorOf(tab) === this.anchor.value) ?? this.all[0];
  }

  show(tab: T): void {
    this.anchor.value = anchorOf(tab);
    history.replaceState(null, "", anchorOf(tab));
  }
}

function anchorOf({ name }: Phase): string {
  return `#${name.toLowerCase().replaceAll(" ", "-")}`;
}

export function TabStrip({ commands }: { commands: Command[] }) {
  return (
    <div class="tabs" role="tablist" aria-label="Phases">
      {commands.map(({ name, keys, run, isOn }) => (
        <button
          key={name}
          type="button"
          role="tab"
          aria-selected={isOn?.()}
          data-tip={name}
          data-keys={keys[0]}
          onMouseDown={keepFocus}
          onClick={() => run()}
        >
          {name}
        </button>
      ))}
    </div>
  );
}
