/** Tells whether all is saved, and asks about edits that could not be applied. */

import { Check, CloudOff, LoaderCircle, RefreshCw, TriangleAlert } from "lucide-preact";
import type { OpenDocument } from "../document/connection";
import type { Leftover } from "../document/outbox";
import { countRuns } from "../document/patch";
import { onPresentElements } from "../document/refinements";
import { counted } from "./format";

const TROUBLES = { offline: "Offline", "signed-out": "Signed out", "no-access": "No access" };

export function SaveStatus({ sync }: Pick<OpenDocument, "sync">) {
  const [unsaved, trouble] = [sync.unsaved.value, sync.trouble.value];
  const state = trouble ?? (unsaved ? "saving" : "saved");
  const waiting = unsaved ? `${counted(unsaved, "edit")} waiting` : "nothing waiting";
  return (
    <span class="save-status" role="status" data-state={state}>
      {trouble ? <CloudOff /> : unsaved ? <LoaderCircle class="spin" /> : <Check />}
      {trouble ? `${TROUBLES[trouble]}: ${waiting}` : unsaved ? "Saving…" : "Saved"}
    </span>
  );
}

export function SaveBanners({
  sync,
  replica,
  noun,
}: Pick<OpenDocument, "sync" | "replica"> & { noun: string }) {
  const trouble = sync.trouble.value;
  const kept = sync.durable.value
    ? "Your edits are kept in this browser"
    : "Keep this tab open: it alone holds your edits";
  const isOutdated = sync.isOutdated.value;
  // An outdated page keeps them for after its reload.
  const conflicts = sync.leftovers.value
    .filter((each) => !each.refusal && !isOutdated)
    .map((each) => ({ ...each, ops: onPresentElements(each.ops, each.revision ?? 0, replica.refinements) }));
  const refused = sync.leftovers.value.filter((each) => each.refusal);
  const dismiss = (leftovers: Leftover[]) => {
    for (const each of leftovers) sync.dismiss(each);
  };
  const useMine = () => {
    for (const each of conflicts) replica.edit(each.ops);
    dismiss(conflicts);
  };
  return (
    <>
      {trouble && (
        <div class="banner" role="alert">
          <CloudOff />
          <span>
            {trouble === "offline" &&
              `The server cannot be reached. ${kept}, and will be sent by themselves. Go on working.`}
            {trouble === "signed-out" &&
              `Your sign-in has ended. ${kept}, and will be sent when you sign in.`}
            {trouble === "no-access" &&
              `This was deleted, or you have left its project. ${kept} in case that changes.`}
            {replica.hasUnseenUndo && (
              <strong>
                {" "}
                Your undo is waiting too: an edit from before this page was opened can be undone only by the
                server.
              </strong>
            )}
          </span>
          {trouble === "signed-out" && (
            <a class="button" href="/sign-in/" target="_blank" rel="noopener">
              Sign in
            </a>
          )}
        </div>
      )}
      {isOutdated && (
        <div class="banner" role="alert">
          <RefreshCw />
          <span>
            This has finer triangles now. Your edits carry over. Reload to get them, and others' edits.
          </span>
          <button type="button" class="button" onClick={() => location.reload()}>
            Reload
          </button>
        </div>
      )}
      {conflicts.length > 0 && (
        <div class="banner" role="alert">
          <TriangleAlert />
          <span>
            Someone else changed {describe(conflicts, noun)} before your edit arrived. Theirs stands.
          </span>
          <button type="button" class="button" onClick={useMine}>
            Use mine
          </button>
          <button type="button" class="button" onClick={() => dismiss(conflicts)}>
            Keep theirs
          </button>
        </div>
      )}
      {refused.length > 0 && (
        <div class="banner" role="alert">
          <TriangleAlert />
          <span>
            {counted(refused.length, "edit")} could not be saved. {refused[0].refusal}
          </span>
          <button type="button" class="button" onClick={() => download(refused)}>
            Download
          </button>
          <button type="button" class="button" onClick={() => dismiss(refused)}>
            Dismiss
          </button>
        </div>
      )}
    </>
  );
}

function describe(leftovers: Leftover[], noun: string): string {
  const ops = leftovers.flatMap((each) => each.ops);
  const elements = ops.reduce((sum, op) => sum + (op.op === "paint" ? countRuns(op.runs) : 0), 0);
  const kinds = new Set(
    ops.flatMap((op) => ("kind" in op ? [op.kind === "attributes" ? "a field" : `a ${op.kind}`] : [])),
  );
  return [...(elements ? [counted(elements, noun)] : []), ...kinds].join(" and ");
}

function download(leftovers: Leftover[]): void {
  const href = URL.createObjectURL(new Blob([JSON.stringify(leftovers)], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: "unsaved-edits.json" }).click();
}
