import type { Panel } from "../commands";
import { selectingTab } from "../selecting-tab";
import type { Tab } from "../tab";

export function boxesTab(panel: Panel): Tab {
  return { ...selectingTab(panel), name: "Boxes", key: "Shift+B" };
}
