import { useSignal } from "@preact/signals";
import { FolderOpen, Plus } from "lucide-preact";
import { api, request } from "../../api";
import type { Project } from "../../api-types";
import { context } from "../../context";
import { Confirm, type Question } from "../../ui/confirm";
import { Dialog, Empty, Meter, withFields } from "../../ui/controls";
import { counted, percent } from "../../ui/format";
import { useLoaded } from "../../ui/loading";
import { toastError } from "../../ui/toasts";
import { BinList } from "../common/bin";
import { ToDo } from "./to-do";

export function ProjectsPage() {
  const [projects] = useLoaded("projects/?page_size=1000");
  const [bin, reloadBin] = useLoaded("projects/bin/?page_size=1000");
  const creating = useSignal(false);
  const question = useSignal<Question | null>(null);
  const askToErase = ({ id, name }: Project) =>
    (question.value = {
      title: `Erase ${name} for good?`,
      consequences: [
        "All its scans, manuals, captures, history, exports and releases go, and cannot be brought back.",
        "Backups, and copies that have been downloaded, stay as they are.",
      ],
      button: "Erase for good",
      run: () => request("POST", `projects/${id}/erase/`).then(reloadBin),
    });
  const { siteAdmin } = context.user;
  const create = withFields(({ name, description }) =>
    api("POST", "projects/", { name, description }).then(
      ({ id }) => location.assign(`/projects/${id}/`),
      toastError,
    ),
  );
  return (
    <>
      <ToDo />
      <div class="page-title">
        <h1>Projects</h1>
        {siteAdmin && (
          <button type="button" class="button primary" onClick={() => (creating.value = true)}>
            <Plus /> New project
          </button>
        )}
      </div>
      {projects?.count === 0 && (
        <Empty icon={FolderOpen} title="No projects yet">
          <p>
            {siteAdmin
              ? "Make one, then drop scans or manuals into it."
              : "Ask an admin for an invitation link."}
          </p>
        </Empty>
      )}
      <div class="cards">
        {projects?.results.map((project) => (
          <a class="card" key={project.id} href={`/projects/${project.id}/`}>
            <h2 class="clip">{project.name}</h2>
            <p class="muted">{project.description}</p>
            <Meter share={project.progress} name="Share labelled" />
            <p class="muted">
              {counted(project.document_count, "document")} · {percent(project.progress)} labelled
            </p>
          </a>
        ))}
      </div>
      {Boolean(bin?.count) && (
        <section class="to-do" aria-label="Bin">
          <h3 style="margin-top: 28px">In the bin</h3>
          <BinList
            rows={bin?.results}
            onRestore={({ id }) => api("POST", `projects/${id}/restore/`).then(() => location.reload())}
            onErase={askToErase}
          />
        </section>
      )}
      <Confirm question={question.value} onClose={() => (question.value = null)} />
      {creating.value && (
        <Dialog title="New project" onClose={() => (creating.value = false)}>
          <form class="form" onSubmit={create}>
            <label class="field">
              <span>Name</span>
              <input name="name" required maxLength={120} />
            </label>
            <label class="field">
              <span>Description</span>
              <textarea name="description" rows={2} maxLength={2000} />
            </label>
            <button type="submit" class="button primary">
              Create project
            </button>
          </form>
        </Dialog>
      )}
    </>
  );
}
