import { useSignal } from "@preact/signals";
import { api } from "../../api";
import type { Job } from "../../api-types";
import { context } from "../../context";
import { when } from "../../ui/format";
import { toast, toastError } from "../../ui/toasts";
import { JobRow, useJobs } from "../common/job-list";
import { formOf, fromPicker, type Picked } from "../imports/upload";

const MEANINGS: Record<string, string> = {
  AP: "Average precision, over IoU thresholds from 0.5 to 0.95",
  AP50: "Average precision at an IoU of 0.5",
  AP25: "Average precision at an IoU of 0.25",
  Consistency: "The share of two scans' common objects that are found in both",
  EPE: "Endpoint error, in metres",
  MD: "Distance between the hinge lines, in metres",
  OE: "Angle between the axes, in degrees",
  TA: "The share with the right type of motion",
};

export function ModelsPage() {
  const [jobs, reload] = useJobs("&kind=predictions");
  const picked = useSignal<Picked[]>([]);
  const pick = ({ currentTarget }: { currentTarget: HTMLInputElement }) => {
    for (const other of currentTarget.form?.querySelectorAll<HTMLInputElement>("[type=file]") ?? []) {
      if (other !== currentTarget) other.value = "";
    }
    picked.value = fromPicker(currentTarget.files);
  };
  const send = async (event: SubmitEvent) => {
    event.preventDefault();
    if (!picked.value.length) return toast("Choose the files with the predictions first.");
    try {
      const body = formOf(
        picked.value,
        new FormData(event.currentTarget as HTMLFormElement, event.submitter),
      );
      await api("POST", `projects/${context.project.id}/predictions/`, body);
      reload();
    } catch (error) {
      toastError(error);
    }
  };
  return (
    <div class="models">
      <form class="card form" onSubmit={send}>
        <h2>A model's predictions</h2>
        <p class="muted">
          For scans, a file each, like those under <code>answers/</code> in the{" "}
          <a href={`/projects/${context.project.id}/export/`}>point cloud export</a>, or in ScanNet's layout.
          For manuals, a list like <code>main_data.json</code>.
        </p>
        <label class="field">
          <span>Files, or a zip archive</span>
          <input type="file" multiple onChange={pick} />
        </label>
        <label class="field">
          <span>Or a folder</span>
          <input type="file" {...{ webkitdirectory: true }} onChange={pick} />
        </label>
        <label class="field">
          <span>Score against</span>

          <select name="split">
            <option value="">What has predictions</option>
            {["train", "val", "test"].map((split) => (
              <option key={split} value={split}>
                The whole {split} split
              </option>
            ))}
          </select>
        </label>
        <label class="choice">
          <input type="checkbox" name="include_unapproved" />
          <span>Include unapproved work</span>
        </label>
        <div class="actions">
          <button type="submit" name="action" value="score" class="button primary">
            Score
          </button>
          <button type="submit" name="action" value="propose" class="button">
            Offer to annotators
          </button>
        </div>
      </form>
      <ul class="jobs" aria-live="polite">
        {jobs?.map((job, i) => (
          <JobRow key={job.id} job={{ ...job, title: `${job.title} · ${when(job.created_at)}` }}>
            <Scores job={job} isOpen={i === 0} />
          </JobRow>
        ))}
      </ul>
    </div>
  );
}

function Scores({ job, isOpen }: { job: Job; isOpen: boolean }) {
  const { tables } = job.result;
  if (!tables) return null;
  return (
    <details open={isOpen}>
      <summary>Scores</summary>
      {tables.map(({ title, columns, rows }) => (
        <table class="table" key={title} aria-label={title}>
          <thead>
            <tr>
              <th>{title}</th>
              {columns.map((name) => (
                <th key={name} data-tip={MEANINGS[name]}>
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map(({ name, values }) => (
              <tr key={name}>
                <td>{name}</td>
                {values.map((value, i) => (
                  <td key={columns[i]}>{value?.toFixed(3) ?? "–"}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      ))}
    </details>
  );
}
