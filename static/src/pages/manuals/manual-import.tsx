/** Gathers a manual's pages and its model, in either order, and asks what to call it. */

import { signal } from "@preact/signals";
import { Check, CircleDashed, FolderUp, Upload, X } from "lucide-preact";
import { Dialog, IconButton, withFields } from "../../ui/controls";
import { PickButton, send } from "../imports/imports";
import type { Picked } from "../imports/upload";

const KINDS = {
  Pages: /\.(pdf|svg)$/i,
  Model: /\.(obj|ply|stl|glb|gltf)$/i,
  Archives: /\.zip$/i,
  "Other files": /./,
};
type Kind = keyof typeof KINDS;
const NEEDED: Partial<Record<Kind, string>> = {
  Pages: "Add a PDF, or an SVG a page.",
  Model: "Add a mesh file a part, or one for all.",
};
/** A page's name that says nothing of the product, such as 0.pdf or page1.svg. */
const NAMELESS = /^(page|manual|step)?[-_ ]*\d*$/i;

const gathered = signal<Picked[]>([]);

/** An IKEA-Manual folder is whole and has its names, so it is sent at once. */
export function gatherManual(picked: Picked[]): void {
  const paths = picked.map(({ path }) => path);
  if (paths.some((path) => /(^|\/)main_data\.json$/.test(path))) void send(picked, { kind: "manual" });
  else gathered.value = [...gathered.value.filter(({ path }) => !paths.includes(path)), ...picked];
}

function filesOf(kind: Kind): Picked[] {
  const kinds = Object.keys(KINDS) as Kind[];
  return gathered.value.filter(({ path }) => kinds.find((each) => KINDS[each].test(path)) === kind);
}

export function ManualImportDialog() {
  if (!gathered.value.length) return null;
  const [pages, hasArchive] = [filesOf("Pages"), filesOf("Archives").length > 0];
  const isComplete = hasArchive || (pages.length > 0 && filesOf("Model").length > 0);
  // The pages of each folder make a manual, and several manuals take their names from their files.
  const folders = new Set(pages.map(({ path }) => path.replace(/[^/]*$/, "")));
  const isLoose = folders.has("");
  const stem = isLoose ? pages[0].file.name.replace(KINDS.Pages, "") : "";
  const close = () => (gathered.value = []);
  const submit = (fields: Record<string, string>) => {
    void send(gathered.value, { ...fields, kind: "manual" });
    close();
  };
  return (
    <Dialog title="Import a manual" onClose={close}>
      <form class="form" onSubmit={withFields(submit)}>
        <ul class="gathered">
          {(Object.keys(KINDS) as Kind[]).map((kind) => (
            <FileGroup key={kind} kind={kind} missing={hasArchive ? undefined : NEEDED[kind]} />
          ))}
        </ul>
        <div class="actions">
          <PickButton text="Add files" icon={Upload} onPick={gatherManual} />
          <PickButton text="Add a folder" icon={FolderUp} onPick={gatherManual} folder />
        </div>
        {folders.size > 1 ? (
          <p class="muted">
            These are {folders.size} manuals. Each is named after its pages or their folder.
          </p>
        ) : (
          <div class="columns">
            <label class="field">
              <span>Category</span>
              <input name="category" maxLength={80} placeholder="Such as Chair" />
            </label>
            <label class="field">
              <span>Name</span>
              <input
                name="name"
                maxLength={80}
                required={isLoose}
                defaultValue={NAMELESS.test(stem) ? "" : stem}
                placeholder={isLoose ? "" : "As the files are named"}
              />
            </label>
          </div>
        )}
        <div class="actions">
          <button type="submit" class="button primary push" disabled={!isComplete}>
            Import
          </button>
        </div>
      </form>
    </Dialog>
  );
}

function FileGroup({ kind, missing }: { kind: Kind; missing?: string }) {
  const files = filesOf(kind);
  if (!files.length && !missing) return null;
  const remove = () => (gathered.value = gathered.value.filter((each) => !files.includes(each)));
  return (
    <li>
      {files.length ? <Check /> : <CircleDashed />}
      <strong>{kind}</strong>
      <span class="clip muted">{files.map(({ file }) => file.name).join(", ") || missing}</span>
      {files.length > 0 && <IconButton icon={X} name={`Remove the ${kind.toLowerCase()}`} onClick={remove} />}
    </li>
  );
}
