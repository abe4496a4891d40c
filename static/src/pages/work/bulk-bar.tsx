import { useSignal } from "@preact/signals";
import { X } from "lucide-preact";
import { api } from "../../api";
import type { BulkRequest, Work } from "../../api-types";
import { context } from "../../context";
import { ReasonForm } from "../../team/reason-form";
import { Dialog, IconButton, Select } from "../../ui/controls";
import { toast, toastError } from "../../ui/toasts";
import { Lines } from "../common/job-list";

/** What an admin can do with the selected documents. */
export function BulkBar({
  selected,
  names,
  areCopies,
  onDone,
}: {
  selected: Work[];
  names: string[];
  areCopies: boolean;
  onDone(): void;
}) {
  const [phase, person, rejecting] = [useSignal(""), useSignal(""), useSignal(false)];
  const passedOver = useSignal<string[]>([]);
  const phases = new Map(
    selected.flatMap((row) =>
      row.phases.filter((each) => !each.is_gate).map(({ name, title }) => [name, title]),
    ),
  );
  const gates = [
    ...new Set(selected.flatMap((row) => row.phases.filter((each) => each.is_gate).map(({ name }) => name))),
  ];
  const chosenPhases = phases.has(phase.value) ? [phase.value] : undefined;
  const run = async (action: BulkRequest["action"], more: Partial<BulkRequest>) => {
    const body = { action, documents: selected.map((row) => row.id), ...more };
    const { done, refusals } = await api("POST", `projects/${context.project.id}/bulk/`, body);
    const count = done ? `Done for ${done} of ${selected.length}.` : "Nothing was changed.";
    toast(refusals.length ? `${count} The list says what was passed over.` : count, { isError: !done });
    passedOver.value = refusals;
    rejecting.value = false;
    onDone();
  };
  const button = (text: string, onClick: () => unknown, isEnabled = true, tip?: string) => (
    <button
      type="button"
      class="button"
      data-tip={tip}
      disabled={!selected.length || !isEnabled}
      onClick={() => Promise.resolve(onClick()).catch(toastError)}
    >
      {text}
    </button>
  );
  const forCopies = button(
    "Withdraw",
    () => run("withdraw", {}),
    true,
    "Moves them to the bin. Their annotators see the originals again.",
  );
  const forOriginals = (
    <>
      <Select
        name="Phase"
        value={chosenPhases?.[0] ?? ""}
        options={[["", "All phases"], ...phases]}
        onChange={(value) => (phase.value = value)}
      />
      <span class="muted">to</span>
      <Select
        name="Person"
        value={person.value}
        options={[["", "Nobody"], ...names.map((name): [string, string] => [name, name])]}
        onChange={(value) => (person.value = value)}
      />
      {button("Assign", () => run("assign", { phases: chosenPhases, assignee: person.value || null }))}
      {button(
        "Second opinion",
        () => run("copy", { assignee: person.value }),
        person.value !== "",
        "Gives them a blank copy. Of approved work, that is a hidden test.",
      )}
      <span class="push" />
      {button("Accept quality", () => run("approve", { phases: gates }), gates.length > 0)}
      {button("Reject quality", () => (rejecting.value = true), gates.length > 0)}
      {button(
        "Not applicable",
        () => run("skip", { phases: chosenPhases }),
        chosenPhases !== undefined,
        "For the chosen phase",
      )}
      {button("Approve", () => run("approve", { phases: chosenPhases }))}
      {rejecting.value && (
        <Dialog title="Reject the reconstruction" onClose={() => (rejecting.value = false)}>
          <ReasonForm
            name="Why?"
            button="Reject"
            onSubmit={(reason) => run("send_back", { phases: gates, reason })}
          />
        </Dialog>
      )}
    </>
  );
  return (
    <>
      <div class="filters" role="toolbar" aria-label="For the selected">
        <strong class="selection">{selected.length} selected</strong>
        {areCopies ? forCopies : forOriginals}
      </div>
      {passedOver.value.length > 0 && (
        <section class="card outcome" aria-label="Passed over">
          <div class="actions">
            <strong>Passed over</strong>
            <span class="push" />
            <IconButton icon={X} name="Dismiss" onClick={() => (passedOver.value = [])} />
          </div>
          <Lines texts={passedOver.value} kind="notice" noun="notice" />
        </section>
      )}
    </>
  );
}
