import { useSignal } from "@preact/signals";
import { Download, Pencil, Plus } from "lucide-preact";
import { api } from "../api";
import { context } from "../context";
import { finished, type Job } from "../jobs";
import { MOBILITIES } from "../scans/naming";
import { Dialog, IconButton, withFields } from "../ui/controls";
import { counted } from "../ui/format";
import { useLoaded } from "../ui/loading";
import { toast, toastError } from "../ui/toasts";
import { CsvButton } from "./csv-button";
import { SearchField } from "./filters";

interface Category {
  id?: number;
  name: string;
  mobility: string;
  parts: string[];
  motions: Record<string, string>;
  synonyms: string[];
  benchmark_class: string;
}

const BLANK: Category = {
  name: "",
  mobility: "movable",
  parts: [],
  motions: {},
  synonyms: [],
  benchmark_class: "",
};

const LAYOUTS = { vocabulary: "CSV", objects: "Object label map", parts: "Part label map" };

function partsOf({ parts, motions }: Category): string {
  return parts.map((part) => (motions[part] ? `${part}:${motions[part]}` : part)).join(", ");
}

export function VocabularyPage() {
  const { id, role } = context.project;
  const [categories = [], reload] = useLoaded<Category[]>(`projects/${id}/vocabulary/`);
  const [query, editing] = [useSignal(""), useSignal<Category | null>(null)];
  const shown = categories.filter((each) =>
    [each.name, ...each.synonyms]
      .join(" ")
      .replaceAll("_", " ")
      .includes(query.value.toLowerCase().replaceAll("_", " ")),
  );
  const imported = ({ rows }: { rows: number }) => {
    toast(`Read ${counted(rows, "row")}.`);
    reload();
  };
  const close = () => {
    editing.value = null;
    reload();
  };
  return (
    <div class="stack">
      <div class="filters">
        <SearchField value={query.value} onInput={(text) => (query.value = text)} />
        <span class="push" />
        {Object.entries(LAYOUTS).map(([layout, name]) => (
          <a key={layout} class="button plain" href={`/api/projects/${id}/vocabulary-csv/?layout=${layout}`}>
            <Download /> {name}
          </a>
        ))}
        {role === "admin" && (
          <CsvButton text="Import CSV" path={`projects/${id}/vocabulary-csv/`} onDone={imported} />
        )}
        {role === "admin" && (
          <button type="button" class="button primary" onClick={() => (editing.value = BLANK)}>
            <Plus /> New category
          </button>
        )}
      </div>
      <table class="table">
        <thead>
          <tr>
            {["Category", "Mobility", "Usual parts", "Synonyms", "Benchmark class"].map((title) => (
              <th key={title}>{title}</th>
            ))}
            <td class="tight" style="border: 0" />
          </tr>
        </thead>
        <tbody>
          {shown.map((each) => (
            <tr key={each.name}>
              <td class="tight">{each.name}</td>
              <td class="tight">{MOBILITIES.find(([id]) => id === each.mobility)?.[1]}</td>
              <td class="muted">{partsOf(each)}</td>
              <td class="muted">{each.synonyms.join(", ")}</td>
              <td class="tight">{each.benchmark_class}</td>
              <td>
                {role === "admin" && (
                  <IconButton
                    icon={Pencil}
                    name={`Edit ${each.name}`}
                    onClick={() => (editing.value = each)}
                  />
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {query.value && !shown.length && <p class="muted">No category matches.</p>}
      {editing.value && <Editor category={editing.value} onClose={close} />}
    </div>
  );
}

function Editor({ category, onClose }: { category: Category; onClose(): void }) {
  const project = `projects/${context.project.id}/`;
  const save = async (fields: Record<string, string>) => {
    // A comma at the end makes "glass door" one name, not two.
    const lists = { parts: `${fields.parts},`, synonyms: `${fields.synonyms},` };
    await api("POST", `${project}vocabulary/`, { ...fields, ...lists, name: category.name || fields.name });
    if (category.name && fields.name !== category.name) {
      const job = await api<Job>("POST", `${project}rename-category/`, {
        old: category.name,
        new: fields.name,
      });
      toast("Renaming it in every scan…");
      toast((await finished(job)).message);
    }
    onClose();
  };
  const field = (name: string, title: string, value: string, hint?: string) => (
    <label class="field">
      <span>{title}</span>
      <input name={name} defaultValue={value} required={name === "name"} autocomplete="off" />
      {hint && <small class="muted">{hint}</small>}
    </label>
  );
  return (
    <Dialog title={category.name || "New category"} onClose={onClose}>
      <form class="form" onSubmit={withFields((fields) => save(fields).catch(toastError))}>
        {field(
          "name",
          "Name",
          category.name,
          category.name && "A new name renames it in every scan. Another category's name merges the two.",
        )}
        <label class="field">
          <span>Mobility</span>
          <select name="mobility" defaultValue={category.mobility}>
            {MOBILITIES.map(([value, name]) => (
              <option key={value} value={value}>
                {name}
              </option>
            ))}
          </select>
        </label>
        {field(
          "parts",
          "Usual parts",
          partsOf(category),
          "Such as: door:rotation, drawer:translation, handle",
        )}
        {field("synonyms", "Synonyms", category.synonyms.join(", "))}
        {field("benchmark_class", "Benchmark class", category.benchmark_class)}
        <div class="actions">
          {category.id && (
            <button
              type="button"
              class="button danger"
              onClick={() => api("DELETE", `categories/${category.id}/`).then(onClose, toastError)}
            >
              Remove from the vocabulary
            </button>
          )}
          <button type="submit" class="button primary push">
            Save
          </button>
        </div>
      </form>
    </Dialog>
  );
}
