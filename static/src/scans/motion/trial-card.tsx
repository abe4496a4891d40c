import { Ban, CircleCheck, type LucideIcon, Move, Paperclip, X } from "lucide-preact";
import type { TrialFinding } from "../../api-types";
import { IconButton, keepFocus, Meter } from "../../ui/controls";
import type { Simulation } from "./simulation";

const ICONS: Record<TrialFinding["kind"], LucideIcon> = { drifts: Move, blocked: Ban, attached: Paperclip };

/** What MuJoCo found, over the scan. Each finding leads to its label. */
export function TrialCard({ simulation }: { simulation: Simulation }) {
  const [running, trial] = [simulation.running.value, simulation.trial.value];
  const { active } = simulation.editor.workspace.scan;
  if (running) {
    return (
      <section class="card trial" aria-label="Trial in MuJoCo">
        <p role="status">{running.message}</p>
        <Meter share={running.progress} name="Progress" />
      </section>
    );
  }
  if (!trial) return null;
  return (
    <section class="card trial" aria-label="Trial in MuJoCo">
      <header>
        <h2>In MuJoCo</h2>
        <IconButton icon={X} name="Close the findings" onClick={() => (simulation.trial.value = undefined)} />
      </header>
      {simulation.isTrialOutdated && <p class="notice">The scan has changed since. Try it again.</p>}
      {trial.findings.every(({ kind }) => kind === "attached") && (
        <p class="all-well" role="status">
          <CircleCheck /> The room rests, and no joint is blocked.
        </p>
      )}
      <div class="findings">
        {trial.findings.map((finding) => {
          const Icon = ICONS[finding.kind];
          return (
            <button
              key={finding.text}
              type="button"
              class={finding.kind}
              aria-current={finding.label === active?.id}
              onMouseDown={keepFocus}
              onClick={() => simulation.visit(finding)}
            >
              <Icon /> {finding.text}
            </button>
          );
        })}
      </div>
    </section>
  );
}
