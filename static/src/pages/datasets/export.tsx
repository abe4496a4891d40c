import { useSignal } from "@preact/signals";
import { Download } from "lucide-preact";
import { api } from "../../api";
import type { ExportRequest, Job } from "../../api-types";
import { context } from "../../context";
import { Confirm, type Question } from "../../ui/confirm";
import { withFields } from "../../ui/controls";
import { counted, percent, when } from "../../ui/format";
import { useLoaded } from "../../ui/loading";
import { toastError } from "../../ui/toasts";
import { JobRow, useJobs } from "../common/job-list";

export function ExportPage() {
  const { id } = context.project;
  const [exports, reloadExports] = useJobs("&kind=export&page_size=100");
  const [releases, reloadReleases] = useJobs("&kind=release&page_size=1000");
  const [formats] = useLoaded(`projects/${id}/formats/`);
  const [all] = useLoaded(`work/?project=${id}&page_size=1`);
  const [approved] = useLoaded(`work/?project=${id}&page_size=1&status=approved`);
  const chosen = useSignal("multiscan");
  const start = withFields(({ format, unapproved, name, every }) => {
    const [kind, reload] = name.trim()
      ? (["releases", reloadReleases] as const)
      : (["exports", reloadExports] as const);
    return api("POST", `projects/${id}/${kind}/`, {
      name,
      format: format as ExportRequest["format"],
      include_unapproved: Boolean(unapproved),
      every: every ? Number(every) : undefined,
    }).then(reload, toastError);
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
        {chosen.value === "frames" && (
          <label class="field">
            <span>Take every Nth frame</span>
            <input name="every" type="number" min={1} placeholder="Empty: up to 300 frames of each scan" />
          </label>
        )}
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
        <Built title="Releases" jobs={releases} onChange={reloadReleases} />
        <Built title="Exports" jobs={exports} onChange={reloadExports} />
      </div>
    </div>
  );
}

function Built({ title, jobs, onChange }: { title: string; jobs?: Job[]; onChange(): void }) {
  const question = useSignal<Question | null>(null);
  if (!jobs?.length) return null;
  const remove = (job: Job) => api("DELETE", `jobs/${job.id}/download/`).then(onChange);
  const withdraw = (job: Job) =>
    (question.value = {
      title: `Withdraw ${job.title}?`,
      consequences: [
        "Its file is erased for good, and its name cannot be used again.",
        "Copies that have been downloaded are out of Joinery's reach.",
      ],
      button: "Withdraw",
      run: () => remove(job),
    });
  const offerAgain = (job: Job) => api("POST", `jobs/${job.id}/offer-again/`).then(onChange, toastError);
  const button = (text: string, onClick: () => unknown, kind = "") => (
    <button type="button" class={`button ${kind}`} onClick={onClick}>
      {text}
    </button>
  );
  const actions = (job: Job, { status, expires_at }: NonNullable<Job["archive"]>) => (
    <div class="archive-actions">
      {status === "available" && (
        <a class="button" href={`/api/jobs/${job.id}/download/`}>
          <Download /> Download
        </a>
      )}
      {status === "withheld" && button("Offer it as it is", () => offerAgain(job))}
      {expires_at
        ? button("Delete", () => remove(job).catch(toastError), "plain")
        : button("Withdraw", () => withdraw(job), status === "withheld" ? "danger" : "plain")}
    </div>
  );
  return (
    <section class="stack" aria-label={title}>
      <h2>{title}</h2>
      <ul class="jobs" aria-live="polite">
        {jobs.map((job) => (
          <JobRow
            key={job.id}
            job={{ ...job, title: `${job.title} · ${when(job.created_at)}` }}
            details={
              <>
                <Availability job={job} />
                <Contents job={job} />
              </>
            }
          >
            {job.status === "done" &&
              job.archive &&
              job.archive.status !== "deleted" &&
              actions(job, job.archive)}
          </JobRow>
        ))}
      </ul>
      <Confirm question={question.value} onClose={() => (question.value = null)} />
    </section>
  );
}

function Availability({ job: { status, archive, kind } }: { job: Job }) {
  if (status !== "done" || !archive) return null;
  if (archive.status === "withheld")
    return (
      <p class="problem">Withheld. {archive.reason} Its file is unchanged, so decide what becomes of it.</p>
    );
  if (archive.status === "deleted")
    return (
      <p class="notice">
        {kind === "release" ? "Withdrawn" : "Deleted"}. {archive.reason}
      </p>
    );
  return archive.expires_at ? <p class="muted">Kept until {when(archive.expires_at)}.</p> : null;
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
