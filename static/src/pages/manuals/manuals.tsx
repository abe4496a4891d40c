import { useSignal } from "@preact/signals";
import { BookOpen, FolderUp, SearchX, Upload } from "lucide-preact";
import { api } from "../../api";
import type { Manual } from "../../api-types";
import { context } from "../../context";
import { STATUS_NAMES } from "../../team/phases";
import { Empty } from "../../ui/controls";
import { counted } from "../../ui/format";
import { useLoaded } from "../../ui/loading";
import { useFilters } from "../common/filters";
import { DetailsDialog, ListedRow } from "../common/listed";
import { DropTarget, Imports, PickButton } from "../imports/imports";
import { gatherManual, ManualImportDialog } from "./manual-import";

const DETAILS = { category: "Category", name: "Name", source: "Source", licence: "Licence" };

export function ManualsPage() {
  const { query, search, choice, pager } = useFilters();
  const [manuals, reload] = useLoaded(`manuals/?project=${context.project.id}&${query}`);
  const editing = useSignal<Manual | null>(null);
  const close = () => {
    editing.value = null;
    reload();
  };
  return (
    <>
      <div class="filters">
        {search}
        {choice("status", "Status", Object.entries(STATUS_NAMES))}
        <span class="push" />
        <PickButton text="Import a folder" icon={FolderUp} onPick={gatherManual} folder />
        <PickButton text="Import a manual" icon={Upload} onPick={gatherManual} kind="primary" />
      </div>
      <Imports onChange={reload} />
      {manuals?.count === 0 && (
        <Empty
          icon={query ? SearchX : BookOpen}
          title={query ? "No manual matches" : "Drop a manual here, and its model"}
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
            <ListedRow
              key={manual.id}
              row={manual}
              path={`manuals/${manual.id}/`}
              onEdit={() => (editing.value = manual)}
            >
              {manual.category} · {counted(manual.pages.length, "page")}
            </ListedRow>
          ))}
        </section>
      )}
      {pager(manuals?.count)}
      {editing.value && <Details manual={editing.value} onClose={close} />}
      <ManualImportDialog />
      <DropTarget text="Drop a manual's pages or its model" onDrop={gatherManual} />
    </>
  );
}

function Details({ manual, onClose }: { manual: Manual; onClose(): void }) {
  const path = `manuals/${manual.id}/` as const;
  return (
    <DetailsDialog row={manual} path={path} onSave={(fields) => api("PATCH", path, fields)} onClose={onClose}>
      {Object.entries(DETAILS).map(([name, title], i) => (
        <label class="field" key={name}>
          <span>{title}</span>
          <input name={name} defaultValue={manual[name as keyof typeof DETAILS]} required={i < 2} />
        </label>
      ))}
    </DetailsDialog>
  );
}
