import type { Signal } from "@preact/signals";
import type { LucideIcon } from "lucide-preact";
import { CommandButtons } from "./controls";
import type { Command } from "./shortcuts";

export interface ToolAbout {
  name: string;
  key: string;
  icon: LucideIcon;
}

export function toolCommands<T extends string>(tools: Record<T, ToolAbout>, current: Signal<T>): Command[] {
  return (Object.keys(tools) as T[]).map((id) =>
    toolCommand(
      tools[id],
      () => (current.value = id),
      () => current.value === id,
    ),
  );
}

export function toolCommand({ name, key, icon }: ToolAbout, run: () => void, isOn: () => boolean): Command {
  return { name, icon, keys: [key], run, isOn };
}

export function Toolbar({ tools }: { tools: Command[] }) {
  return (
    <div class="toolbar" role="toolbar" aria-label="Tools" aria-orientation="vertical">
      <CommandButtons commands={tools} />
    </div>
  );
}
