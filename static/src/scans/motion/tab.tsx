import type { Panel } from "../commands";
import { selectingTab } from "../selecting-tab";
import type { Tab } from "../tab";

export function motionTab(panel: Panel): Tab {
  return { ...selectingTab(panel), name: "Motion", key: "Shift+J" };
}
