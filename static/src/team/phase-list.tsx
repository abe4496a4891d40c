import { useSignal } from "@preact/signals";
import { CircleAlert, CircleSlash, LoaderCircle, TriangleAlert } from "lucide-preact";
import type { Finding, Phase } from "../api-types";
import { context } from "../context";
import { keyName } from "../ui/shortcuts";
import { toastError } from "../ui/toasts";
import { isDone, isToDo, StatusBadge } from "./phases";
import { ReasonForm } from "./reason-form";
import type { Action, TeamState } from "./team-state";

const SHOWN_AT_FIRST = 5;

export function PhaseList({ team }: { team: TeamState }) {
  const main = team.mainAction;
  return (
    <>
      <div class="actions">
        {main && (
          <button
            type="button"
            class="button primary"
            data-tip="All phases"
            data-keys={keyName("Ctrl+Enter")}
            onClick={() => team.act(main)}
          >
            {main === "submit" ? "Submit all" : "Approve all"}
          </button>
        )}
        {team.isChecking.value && (
          <span class="muted push" role="status">
            <LoaderCircle class="spin" /> Checking
          </span>
        )}
      </div>
      {team.review.value?.phases.map((phase) => (
        <PhaseCard key={phase.name} team={team} phase={phase} />
      ))}
    </>
  );
}

function PhaseCard({ team, phase }: { team: TeamState; phase: Phase }) {
  const draft = team.draft(`reason.${phase.name}`);
  const [returning, showsAll] = [useSignal(draft.peek() !== ""), useSignal(false)];
  // An approved phase can gain findings: a new object has no confirmed front.
  const findings = (team.checks.value?.findings ?? []).filter(
    (each) => each.phase === phase.name && phase.status !== "skipped" && !(isDone(phase) && each.waiver),
  );
  const isMine = phase.assignee === context.user.username;
  const verifies = team.mayVerify && (!isMine || context.project.role === "admin");
  const button = (text: string, action: Action, kind = "") => (
    <button type="button" class={`button ${kind}`} onClick={() => team.act(action, [phase.name])}>
      {text}
    </button>
  );
  const sendBack = async (reason: string) => {
    if (!(await team.act("send_back", [phase.name], reason))) throw new Error("It was not sent back.");
    returning.value = false;
  };
  return (
    <section class="review-card" aria-label={phase.title}>
      <header>
        <strong>{phase.title}</strong>
        <StatusBadge status={phase.is_gate && phase.status === "returned" ? "rejected" : phase.status} />
      </header>
      {phase.assignee && <p class="muted">Assigned to {phase.assignee}</p>}
      {phase.reason && (
        <blockquote>
          <strong>{phase.reviewer}:</strong> {phase.reason}
        </blockquote>
      )}
      <ul>
        {findings.slice(0, showsAll.value ? undefined : SHOWN_AT_FIRST).map((finding) => (
          <FindingRow key={finding.key} team={team} finding={finding} mayWaive={isToDo(phase)} />
        ))}
      </ul>
      {findings.length > SHOWN_AT_FIRST && !showsAll.value && (
        <button type="button" class="link" onClick={() => (showsAll.value = true)}>
          and {findings.length - SHOWN_AT_FIRST} more
        </button>
      )}
      {returning.value ? (
        <ReasonForm
          name="Why?"
          button={phase.is_gate ? "Reject" : "Send back"}
          draft={draft}
          onSubmit={sendBack}
          onCancel={() => ([returning.value, draft.value] = [false, ""])}
        />
      ) : (
        <div class="actions">
          {!phase.is_gate && isToDo(phase) && (isMine || !phase.assignee) && button("Submit", "submit")}
          {verifies && !isDone(phase) && button(phase.is_gate ? "Accept" : "Approve", "approve")}
          {team.mayVerify &&
            (phase.is_gate
              ? phase.status !== "returned"
              : ["submitted", "approved"].includes(phase.status)) && (
              <button type="button" class="button" onClick={() => (returning.value = true)}>
                {phase.is_gate ? "Reject" : "Send back"}
              </button>
            )}
          {isMine && phase.status === "submitted" && button("Take back", "reopen", "plain")}
          {team.mayVerify && isDone(phase) && button("Reopen", "reopen", "plain")}
          {verifies && !phase.is_gate && !isDone(phase) && button("Not applicable", "skip", "plain")}
        </div>
      )}
    </section>
  );
}

function FindingRow({ team, finding, mayWaive }: { team: TeamState; finding: Finding; mayWaive: boolean }) {
  const waiving = useSignal(false);
  const Icon = finding.blocks ? CircleAlert : finding.waiver ? CircleSlash : TriangleAlert;
  const waive = (reason: string) => team.waive(finding, reason).then(() => (waiving.value = false));
  return (
    <li class={`finding ${finding.blocks ? "blocks" : finding.waiver ? "waived" : ""}`}>
      <Icon />
      <button type="button" onClick={() => team.workspace.goTo(finding)}>
        {finding.text}
        {finding.waiver && <small>Waived by {finding.waiver}</small>}
      </button>
      {mayWaive && !finding.blocks && !waiving.value && (
        <button
          type="button"
          class="link"
          onClick={() => (finding.waiver ? waive("").catch(toastError) : (waiving.value = true))}
        >
          {finding.waiver ? "Undo" : "Waive"}
        </button>
      )}
      {waiving.value && (
        <ReasonForm
          name="Why is this fine?"
          button="Waive"
          onSubmit={waive}
          onCancel={() => (waiving.value = false)}
        />
      )}
    </li>
  );
}
