import type { ComponentType } from "preact";
import type { TeamState } from "../team/team-state";
import type { Sheet } from "../ui/shortcut-sheet";
import type { Command } from "../ui/shortcuts";
import type { Phase, Tabs } from "../ui/tabs";
import type { Panel } from "./commands";
import type { Label } from "./labels";
import type { PhotoViewer } from "./photos/panel";

/**
 * One phase of the work on a scan. Its `open` gives the pointer to one of its tools. The camera, the
 * selection and the way of drawing are the workspace's, so they stay as they are from tab to tab.
 */
export interface Tab extends Phase {
  /** The buttons at the left. */
  tools: Command[];
  /** Its commands, by their headings under `?`. They come before the shared ones that have the same key. */
  groups: Record<string, Command[]>;
  /** What the pointer does here, besides moving the view. */
  gestures: Sheet[string];
  /** What the pointer will do, for the status bar. */
  hint(): string;
  /** The bar above the canvas. */
  Options: ComponentType<Panel>;
  /** What floats over the canvas. */
  Overlay: ComponentType<Panel>;
  Sidebar: ComponentType<Panel>;
  /** Shows a verifier what there is to see of an object here, beyond its being selected. */
  present?(object: Label): void;
}

export type TabbedPanel = Panel & { tabs: Tabs<Tab>; team: TeamState; viewer?: PhotoViewer };
