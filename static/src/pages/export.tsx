import { useSignal } from "@preact/signals";
import { Download } from "lucide-preact";
import { api, type Page } from "../api";
import { context } from "../context";
import type { Job } from "../jobs";
import { withFields } from "../ui/controls";
import { counted, percent, when } from "../ui/format";
import { useLoaded } from "../ui/loading";
import { toastError } from "../ui/toasts";
import { JobRow, useJobs } from "./job-list";

export function ExportPage() {
  const { id } = context.project;
  const [exports, reloadExports] = useJobs("&kind=export");
  const [releases, reloadReleases] = useJobs("&kind=release&page_size=1000");
  const [formats] = useLoaded<{ id: string; name: string; about: string }[]>(`projects/${id}/formats/`);
  const [all] = useLoaded<Page<unknown>>(`work/?project=${id}&page_size=1`);
  const [approved] = useLoaded<Page<unknown>>(`work/?project=${id}&page_size=1&status=approved`);
  const chosen = useSignal("multiscan");
  const start = withFields(({ format, unapproved, name }) => {
    const [kind, reload] = name.trim() ? ["releases", reloadReleases] : ["exports", reloadExports];
    api("POST", `projects/${id}/${kind}/`, { name, format, include_unapproved: Boolean(unapproved) }).then(
      reload,
      toastError,
    );
  });
  return (
    <div class="halves">
      <form class="card form" onSubmit={start}>
        <h2>Export the dataset</h2>
        <div class="formats" role="radiogroup" aria-label="Format">
          {formats?.map(({ id: format, name }) => (
            <label class="choice" key={format}>
              <input
                type="radio"
                name="format"
                value={format}
                checked={format === chosen.value}
                onChange={() => (chosen.value = format)}
              />
              {name}
            </label>
          ))}
          <p class="muted" aria-live="polite">
            {formats?.find((each) => each.id === chosen.value)?.about}
          </p>
        </div>
        <label class="choice">
          <input type="checkbox" name="unapproved" />
          <span>
            Include unapproved work
            <small class="muted">
              {all && approved && `${approved.count} of ${counted(all.count, "document")} approved. `}
              Without this, each is exported as it last stood approved.
            </small>
          </span>
        </label>
        <div class="actions">
          <input
            class="grow"
            name="name"
            aria-label="Release name"
            placeholder="A name, to freeze it as a release"
            maxLength={80}
          />
          <button type="submit" class="button primary">
            Export
          </button>
        </div>
      </form>
      <div>
        <Built title="Releases" jobs={releases} />
        <Built title="Exports" jobs={exports} />
      </div>
    </div>
  );
}

function Built({ title, jobs }: { title: string; jobs?: Job[] }) {
  if (!jobs?.length) return null;
  return (
    <section class="stack" aria-label={title}>
      <h2>{title}</h2>
      <ul class="jobs" aria-live="polite">
        {jobs.map((job) => (
          <JobRow
            key={job.id}
            job={{ ...job, title: `${job.title} · ${when(job.created_at)}` }}
            details={<Contents job={job} />}
          >
            {job.status === "done" && (
              <a class="button" href={`/api/jobs/${job.id}/download/`}>
                <Download /> Download
              </a>
            )}
          </JobRow>
        ))}
      </ul>
    </section>
  );
}

function Contents({ job }: { job: Job }) {
  const { statistics = {}, splits = {}, machine_made, sha256 } = job.result;
  if (!machine_made) return null;
  const list = (counts: Record<string, number>) =>
    Object.entries(counts)
      .map(([name, count]) => `${name}_${count.toLocaleString("en")}`.replaceAll("_", "\u00a0"))
      .join(" · ");
  return (
    <dl class="facts">
      <dt>Holds</dt>
      <dd>{list(statistics)}</dd>
      <dt>Splits</dt>
      <dd>{list(splits)}</dd>
      <dt>Machine-made</dt>
      <dd>{percent(machine_made.elements)}</dd>
      <dt>SHA-256</dt>
      <dd>
        <code>{sha256}</code>
      </dd>
    </dl>
  );
}
