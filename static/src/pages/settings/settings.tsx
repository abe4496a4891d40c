import { api } from "../../api";
import { context, type Role } from "../../context";
import { withFields } from "../../ui/controls";
import { useLoaded } from "../../ui/loading";
import { toast, toastError } from "../../ui/toasts";
import { ProjectBin } from "./project-bin";

const PHOTO_ROLES: Record<Role, string> = {
  annotator: "Everyone in the project",
  verifier: "Verifiers and admins",
  admin: "Only admins",
};

export function SettingsPage() {
  const path = `projects/${context.project.id}/` as const;
  const [project] = useLoaded(path);
  const [thresholds] = useLoaded(`${path}thresholds/`);
  const save = withFields(({ name, description, guidelines, photos, ...limits }) => {
    const numbers = Object.fromEntries(Object.entries(limits).map(([key, text]) => [key, Number(text)]));
    const isRenamed = name !== context.project.name || description !== context.project.description;
    return api("PATCH", path, {
      name,
      description,
      guidelines,
      photo_role: photos as Role,
      thresholds: numbers,
    }).then(() => (isRenamed ? location.reload() : toast("Saved.")), toastError);
  });
  if (!project || !thresholds) return null;
  return (
    <div class="halves">
      <form class="card form" onSubmit={save}>
        <label class="field">
          <span>Name</span>
          <input name="name" defaultValue={project.name} required maxLength={120} />
        </label>
        <label class="field">
          <span>Description</span>
          <input name="description" defaultValue={project.description} maxLength={2000} />
        </label>
        <label class="field">
          <span>Guidelines, shown in every workspace</span>
          <textarea name="guidelines" rows={7} defaultValue={project.guidelines} maxLength={50000} />
        </label>
        <label class="field">
          <span>Who sees the photos of captures</span>
          <select name="photos">
            {Object.entries(PHOTO_ROLES).map(([role, name]) => (
              <option key={role} value={role} selected={role === project.photo_role}>
                {name}
              </option>
            ))}
          </select>
        </label>
        <h3>Checks before submitting</h3>
        {thresholds.map(({ key, name, value, most }) => (
          <label class="actions" key={key}>
            {name}
            <input
              class="push"
              style="flex: 0 0 80px; width: 80px"
              name={key}
              type="number"
              min={0}
              max={most}
              step="any"
              defaultValue={value}
              required
            />
          </label>
        ))}
        <div class="actions">
          <button type="submit" class="button primary">
            Save
          </button>
          <button
            type="button"
            class="button danger push"
            onClick={() => api("DELETE", path).then(() => location.assign("/"), toastError)}
          >
            Move the project to the bin
          </button>
        </div>
      </form>
      <ProjectBin />
    </div>
  );
}
