/** Phases as both the pages and the workspaces show them. */

import { CircleCheck, CircleDashed, CircleMinus, CircleX, Hourglass, PencilLine, Undo2 } from "lucide-preact";
import type { Phase, Review } from "../api-types";

export type PhaseStatus = Phase["status"];
/** A document's sums up those of its phases. */
export type Status = Review["status"];

export const STATUS_NAMES: Record<Status, string> = {
  open: "Open",
  submitted: "Submitted",
  returned: "Sent back",
  approved: "Approved",
  changed: "Changed since approval",
  rejected: "Rejected",
};
const ICONS = {
  open: CircleDashed,
  submitted: Hourglass,
  returned: Undo2,
  approved: CircleCheck,
  changed: PencilLine,
  rejected: CircleX,
  skipped: CircleMinus,
};

export function statusName(status: Status | PhaseStatus): string {
  return status === "skipped" ? "Not applicable" : STATUS_NAMES[status];
}

export function StatusBadge({ status, text }: { status: Status | PhaseStatus; text?: string }) {
  const Icon = ICONS[status];
  return (
    <span class={`badge ${status}`} data-tip={text && statusName(status)}>
      <Icon role="img" aria-label={text && statusName(status)} aria-hidden={!text} />
      {text ?? statusName(status)}
    </span>
  );
}

export function isToDo({ status }: Phase): boolean {
  return status === "open" || status === "returned";
}

export function isDone({ status }: Phase): boolean {
  return status === "approved" || status === "skipped";
}
