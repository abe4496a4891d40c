import { useSignal } from "@preact/signals";
import { BookOpen, FolderUp, Pencil, Search, SearchX, TriangleAlert, Upload } from "lucide-preact";
import { api, type Page } from "../api";
import { context } from "../context";
import { STATUS_NAMES, type Status, StatusBadge } from "../team/phases";
import { Dialog, Empty, IconButton, Meter, Select, withFields } from "../ui/controls";
import { counted, percent } from "../ui/format";
import { useLoaded } from "../ui/loading";
import { toast, toastError } from "../ui/toasts";
import { DropTarget, Imports, PickButton } from "./imports";
import { Pager } from "./pager";

const DETAILS = { category: "Category", name: "Name", source: "Source", licence: "Licence" };

interface ManualRow extends Record<keyof typeof DETAILS, string> {
  id: number;
  document: string;
  export_id: string;
  notes: string;
  pages: unknown[];
  progress: number;
  status: Status;
  files: string[];
  notices: string[];
}

export function ManualsPage() {
  const filters = useSignal({ search: "", status: "", page: "" });
  const query = new URLSearchParams(Object.entries(filters.value).filter(([, value]) => value)).toString();
  const [manuals, reload] = useLoaded<Page<ManualRow>>(`manuals/?project=${context.project.id}&${query}`);
  const editing = useSignal<ManualRow | null>(null);
  const filter = (name: string, value: string) =>
    (filters.value = { ...filters.value, page: "", [name]: value });
  const close = () => {
    editing.value = null;
    reload();
  };
  return (
    <>
      <div class="filters">
        <label class="search">
          <Search />
          <input
            type="search"
            aria-label="Search the manuals"
            placeholder="Search"
            onInput={(event) => filter("search", event.currentTarget.value)}
          />
        </label>
        <Select
          name="Status"
          value={filters.value.status}
          options={[["", "Any status"], ...Object.entries(STATUS_NAMES)]}
          onChange={(value) => filter("status", value)}
        />
        <span class="push" />
        <PickButton text="Import a folder" icon={FolderUp} folder />
        <PickButton text="Import a manual" icon={Upload} kind="primary" />
      </div>
      <Imports onChange={reload} />
      {manuals?.count === 0 && (
        <Empty
          icon={query ? SearchX : BookOpen}
          title={query ? "No manual matches" : "Drop a manual here, together with its model"}
        >
          {!query && (
            <p>
              PDFs or SVG pages, with a mesh file a part or one for all; zip archives of them; or IKEA-Manual
              folders.
            </p>
          )}
        </Empty>
      )}
      {Boolean(manuals?.count) && (
        <section class="scene manuals">
          {manuals?.results.map((manual) => (
            <article class="scan" key={manual.id}>
              <img
                src={`/api/manuals/${manual.id}/thumbnail/?v=${manual.document}`}
                alt=""
                loading="lazy"
                width={136}
                height={85}
              />
              <div>
                <a class="clip" href={`/manuals/${manual.id}/`}>
                  {manual.name}
                </a>
                <p class="muted clip">
                  {manual.category} · {counted(manual.pages.length, "page")}
                </p>
                <p class="muted clip">
                  {[manual.source, manual.licence, manual.notes].filter(Boolean).join(" · ")}
                </p>
                {manual.notices.length > 0 && (
                  <p class="notice clip">
                    <TriangleAlert /> {manual.notices[0]}
                  </p>
                )}
              </div>
              <span class="progress">
                <Meter share={manual.progress} name="Share annotated" />
                {percent(manual.progress)}
              </span>
              <StatusBadge status={manual.status} />
              <IconButton
                icon={Pencil}
                name={`Details of ${manual.name}`}
                onClick={() => (editing.value = manual)}
              />
            </article>
          ))}
        </section>
      )}
      <Pager
        page={Number(filters.value.page || 1)}
        count={manuals?.count ?? 0}
        onTurn={(page) => filter("page", String(page))}
      />
      {editing.value && <Details manual={editing.value} onClose={close} />}
      <DropTarget text="Drop to import a manual with its model" />
    </>
  );
}

function Details({ manual, onClose }: { manual: ManualRow; onClose(): void }) {
  const [path, { role }] = [`manuals/${manual.id}/`, context.project];
  const remove = async () => {
    await api("DELETE", path);
    const run = () => api("POST", `${path}restore/`).then(onClose, toastError);
    toast(`Deleted ${manual.export_id}.`, { action: { name: "Undo", run } });
    onClose();
  };
  return (
    <Dialog title={manual.export_id} onClose={onClose}>
      <form
        class="form"
        onSubmit={withFields((fields) => api("PATCH", path, fields).then(onClose, toastError))}
      >
        <div class="columns">
          {Object.entries(DETAILS).map(([name, title], i) => (
            <label class="field" key={name}>
              <span>{title}</span>
              <input name={name} defaultValue={manual[name as keyof typeof DETAILS]} required={i < 2} />
            </label>
          ))}
        </div>
        <label class="field">
          <span>Notes</span>
          <textarea name="notes" rows={3} defaultValue={manual.notes} />
        </label>
        {manual.notices.map((text) => (
          <p class="notice" key={text}>
            {text}
          </p>
        ))}
        <p class="muted files">
          Made from{" "}
          {manual.files.map((name, i) => (
            <a key={i} href={`/api/${path}files/${i}/`}>
              {name.split("/").at(-1)}
            </a>
          ))}
        </p>
        <div class="actions">
          {role === "admin" && (
            <button type="button" class="button danger" onClick={() => remove().catch(toastError)}>
              Delete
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
