import { Download, Lock } from "lucide-preact";
import { api, type Page } from "../api";
import { context } from "../context";
import { Empty, withFields } from "../ui/controls";
import { counted, when } from "../ui/format";
import { toastError } from "../ui/toasts";
import { JobRow, useJobs } from "./job-list";
import { useLoaded } from "./loading";

export function ExportPage() {
  const { id, role } = context.project;
  const [jobs, reload] = useJobs("&kind=export");
  const [formats] = useLoaded<{ id: string; name: string; about: string }[]>(`projects/${id}/formats/`);
  const [all] = useLoaded<Page<unknown>>(`scans/?project=${id}&page_size=1`);
  const [open] = useLoaded<Page<unknown>>(`scans/?project=${id}&page_size=1&status=open`);
  const [manuals] = useLoaded<Page<unknown>>(`manuals/?project=${id}&page_size=1`);
  const [openManuals] = useLoaded<Page<unknown>>(`manuals/?project=${id}&page_size=1&status=open`);
  const approved = (noun: string, every?: Page<unknown>, left?: Page<unknown>) =>
    every?.count && left ? `${every.count - left.count} of ${counted(every.count, noun)} approved. ` : "";
  const start = withFields(({ format, unapproved }) =>
    api("POST", `projects/${id}/exports/`, { format, include_unapproved: Boolean(unapproved) }).then(
      reload,
      toastError,
    ),
  );
  if (role !== "admin") {
    return (
      <Empty icon={Lock} title="Only admins can export">
        <p>Ask an admin of this project.</p>
      </Empty>
    );
  }
  return (
    <div class="narrow">
      <form class="card form" onSubmit={start}>
        <h2>Export the dataset</h2>
        {formats?.map(({ id: format, name, about }, i) => (
          <label class="choice" key={format}>
            <input type="radio" name="format" value={format} defaultChecked={i === 0} />
            <span>
              {name} <small class="muted">{about}</small>
            </span>
          </label>
        ))}
        <label class="choice">
          <input type="checkbox" name="unapproved" />
          <span>
            Include unapproved work
            <small class="muted">
              {approved("scan", all, open)}
              {approved("manual", manuals, openManuals)}
              Without this, each is exported as it was when it was approved.
            </small>
          </span>
        </label>
        <button type="submit" class="button primary">
          Export
        </button>
      </form>
      <ul class="jobs" aria-label="Exports" aria-live="polite">
        {jobs?.map((job) => (
          <JobRow key={job.id} job={{ ...job, title: `${job.title} · ${when(job.created_at)}` }}>
            {job.status === "done" && (
              <a class="button" href={`/api/jobs/${job.id}/download/`}>
                <Download /> Download
              </a>
            )}
          </JobRow>
        ))}
      </ul>
    </div>
  );
}
