/** Offers finer triangles, for the whole scan or for the selected object. */

import { useSignal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import { api } from "../../api";
import type { Job } from "../../api-types";
import { finished } from "../../jobs";
import { CommandButton, Dialog, Meter } from "../../ui/controls";
import { useLoaded } from "../../ui/loading";
import type { Panel } from "../commands";
import type { Scan } from "../scan";
import type { Workspace } from "../workspace";

/** In metres. A door's border or a handle cannot be painted cleanly on triangles with longer sides. */
const COARSE_SIDE = 0.04;
const USUAL_EDGE = 0.02;
const SAMPLES = 20_000;

/** In metres: half of the surface lies in triangles larger than an equilateral one with this side. */
function typicalSide({ surface, frame }: Scan): number {
  const { areas } = surface.triangles;
  const step = Math.ceil(areas.length / SAMPLES);
  const some = Float32Array.from({ length: areas.length / step }, (_, i) => areas[i * step]).sort();
  let left = some.reduce((sum, area) => sum + area, 0) / 2;
  const median = some.find((area) => {
    left -= area;
    return left <= 0;
  });
  return Math.sqrt(((median ?? 0) * 4) / Math.sqrt(3)) * frame.value.metres_per_unit;
}

function length(metres: number): string {
  return metres < 0.0095 ? `${Math.ceil(metres * 1000)} mm` : `${Math.round(metres * 100)} cm`;
}

/** Only a coarse scan's button spells out the offer. */
export function FinerButton({ workspace: { scan }, commands }: Panel) {
  const side = useMemo(() => typicalSide(scan), [scan.frame.value]);
  if (scan.document.shownRevision) return null;
  const text = side > COARSE_SIDE ? `Refine ${length(side)} triangles` : undefined;
  return <CommandButton command={commands.general.finer} text={text} />;
}

export function FinerDialog({ workspace: { scan, prompt } }: { workspace: Workspace }) {
  const { active } = scan;
  const object = active && scan.isPainted(active.owner ?? active) ? (active.owner ?? active) : undefined;
  const [isWhole, picked, job, problem] = [
    useSignal(!object),
    useSignal(USUAL_EDGE),
    useSignal<Job | null>(null),
    useSignal(""),
  ];
  const label = isWhole.value ? undefined : object?.id;
  const [offer] = useLoaded(`scans/${scan.id}/refinement/?${label ? `label=${label}` : ""}`);
  const possible = offer?.choices.filter((each) => each.faces <= offer.most_faces) ?? [];
  const chosen = possible.find((each) => each.edge <= picked.value) ?? possible.at(-1);

  const refine = async (edge: number) => {
    problem.value = "";
    try {
      await scan.document.sync.flush();
      const started = await api("POST", `scans/${scan.id}/refinement/`, { edge, label });
      await finished(started, (latest) => (job.value = latest));
      // Someone who has closed this and gone on working reloads when it suits them.
      if (prompt.value === "finer") location.reload();
    } catch (error) {
      [job.value, problem.value] = [null, (error as Error).message];
    }
  };
  return (
    <Dialog title="Finer triangles" onClose={() => (prompt.value = null)}>
      <div class="form">
        <p class="muted">
          This scan has {scan.surface.triangles.count.toLocaleString("en")} triangles, mostly of about{" "}
          {length(typicalSide(scan))}. Finer ones let a border follow a seam, or go round a handle. Its shape,
          texture, labels, history and approvals stay. They cannot be made coarse again.
        </p>
        {object && (
          <fieldset class="choices" disabled={job.value !== null}>
            <legend>Where</legend>
            {[false, true].map((whole) => (
              <label key={whole}>
                <input
                  type="radio"
                  name="where"
                  checked={isWhole.value === whole}
                  onChange={() => (isWhole.value = whole)}
                />
                {whole ? "The whole scan" : `${object.fullName} and its rim`}
              </label>
            ))}
          </fieldset>
        )}
        {offer && offer.choices.length > 0 && (
          <fieldset class="choices" disabled={job.value !== null}>
            <legend>Longest edge</legend>
            {offer.choices.map((each) => (
              <label key={each.edge}>
                <input
                  type="radio"
                  name="edge"
                  checked={each === chosen}
                  disabled={!possible.includes(each)}
                  onChange={() => (picked.value = each.edge)}
                />
                {length(each.edge)}
                <span class="muted">
                  about {each.faces.toLocaleString("en", { maximumSignificantDigits: 2 })} faces
                  {!possible.includes(each) && `, over the limit of ${offer.most_faces.toLocaleString("en")}`}
                </span>
              </label>
            ))}
          </fieldset>
        )}
        {offer?.choices.length === 0 && <p>They are as fine as is offered already.</p>}
        {!object && <p class="muted">To refine one object only, paint it roughly and select it first.</p>}
        {(offer?.refusal || problem.value) && <p role="alert">{offer?.refusal || problem.value}</p>}
        <div class="actions">
          {job.value && <Meter share={job.value.progress} name="Progress" />}
          <span class="muted" role="status">
            {job.value?.message}
          </span>
          <button
            type="button"
            class="button primary push"
            disabled={!chosen || !!offer?.refusal || job.value !== null}
            onClick={() => chosen && refine(chosen.edge)}
          >
            Make them finer
          </button>
        </div>
      </div>
    </Dialog>
  );
}
