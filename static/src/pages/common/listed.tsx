/** A scan or a manual in its list, and the dialog with its details. `path` is such as "scans/3/". */

import { Pencil, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { api } from "../../api";
import type { Manual, Scan } from "../../api-types";
import { context } from "../../context";
import { cacheKey } from "../../scans/files";
import { StatusBadge } from "../../team/phases";
import { Dialog, IconButton, Meter, withFields } from "../../ui/controls";
import { percent } from "../../ui/format";
import { toast, toastError } from "../../ui/toasts";

interface Props {
  row: Listed;
  path: `${"scans" | "manuals"}/${number}/`;
  children: ComponentChildren;
}

export type Listed = Scan | Manual;

/** `look` changes when its thumbnail does. */
export function ListedRow({
  row,
  path,
  look = "",
  onEdit,
  children,
}: Props & { look?: string; onEdit(): void }) {
  const thumbnail = `/api/${path}thumbnail/?v=${encodeURIComponent(cacheKey(row.document) + look)}`;
  return (
    <article class="scan">
      <img src={thumbnail} alt="" loading="lazy" width={136} height={85} />
      <div>
        <a class="clip" href={`/${path}`}>
          {row.name}
        </a>
        <p class="muted clip">{children}</p>
        <p class="muted two-lines">
          {" "}
          {["room_type" in row && row.room_type, row.source, row.licence, row.notes]
            .filter(Boolean)
            .join(" · ")}
        </p>
        {row.notices.length > 0 && (
          <p class="notice clip">
            <TriangleAlert /> {row.notices[0]}
          </p>
        )}
      </div>
      <span class="progress">
        <Meter share={row.progress} name="Share labelled" />
        {percent(row.progress)}
      </span>
      <StatusBadge status={row.status} />
      <IconButton icon={Pencil} name={`Details of ${row.name}`} onClick={onEdit} />
    </article>
  );
}

export function DetailsDialog({
  row,
  path,
  onSave,
  onClose,
  children,
}: Props & { onSave(fields: Record<string, string>): Promise<unknown>; onClose(): void }) {
  const remove = async () => {
    await api("DELETE", path);
    const run = () => api("POST", `${path}restore/`).then(onClose, toastError);
    toast(`Deleted ${row.name}.`, { action: { name: "Undo", run } });
    onClose();
  };
  return (
    <Dialog title={row.export_id} onClose={onClose}>
      <form class="form" onSubmit={withFields((fields) => onSave(fields).then(onClose, toastError))}>
        <div class="columns">{children}</div>
        <label class="field">
          <span>Notes</span>
          <textarea name="notes" rows={3} defaultValue={row.notes} />
        </label>
        {row.notices.map((text) => (
          <p class="notice" key={text}>
            {text}
          </p>
        ))}
        <p class="muted files">
          Made from{" "}
          {row.files.map((name, i) => (
            <a key={i} href={`/api/${path}files/${i}/`}>
              {name.split("/").at(-1)}
            </a>
          ))}
        </p>
        <div class="actions">
          {context.project.role === "admin" && (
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
