import { useSignal } from "@preact/signals";
import { FolderUp, Pencil, Plus, Search, SearchX, TriangleAlert, Upload } from "lucide-preact";
import { useEffect } from "preact/hooks";
import type { Page } from "../api";
import { context } from "../context";
import { sendAbandoned } from "../document/connection";
import { describeFrame } from "../scans/frame";
import { STATUS_NAMES, StatusBadge } from "../team/phases";
import { Empty, IconButton, Meter, Select } from "../ui/controls";
import { counted, percent } from "../ui/format";
import { useLoaded } from "../ui/loading";
import { DropTarget, Imports, PickButton } from "./imports";
import { Pager } from "./pager";
import { FACETS, type Facets, ScanDetails, type ScanRow } from "./scan-details";

export function ScansPage() {
  const filters = useSignal(Object.fromEntries(new URLSearchParams(location.search)));
  const query = new URLSearchParams(Object.entries(filters.value).filter(([, value]) => value)).toString();
  const [scans, reloadScans] = useLoaded<Page<ScanRow>>(`scans/?project=${context.project.id}&${query}`);
  const [facets, reloadFacets] = useLoaded<Facets>(`scans/facets/?project=${context.project.id}`);
  const editing = useSignal<ScanRow | null>(null);
  const filter = (name: string, value: string) =>
    (filters.value = { ...filters.value, page: "", [name]: value });
  useEffect(() => history.replaceState(null, "", query ? `?${query}` : location.pathname), [query]);
  useEffect(() => void sendAbandoned().then((any) => any && reloadScans()), []);

  const scenes = new Map<number, ScanRow[]>();
  for (const scan of scans?.results ?? []) scenes.set(scan.scene, [...(scenes.get(scan.scene) ?? []), scan]);
  const choices = (name: string, title: string, options: [string, string][]) => (
    <Select
      key={name}
      name={title}
      value={filters.value[name] ?? ""}
      options={[["", `Any ${title.toLowerCase()}`], ...options]}
      onChange={(value) => filter(name, value)}
    />
  );
  const closeDetails = () => {
    editing.value = null;
    reloadScans();
    reloadFacets();
  };
  return (
    <>
      <div class="filters">
        <label class="search">
          <Search />
          <input
            type="search"
            aria-label="Search the scans"
            placeholder="Search"
            value={filters.value.search ?? ""}
            onInput={(event) => filter("search", event.currentTarget.value)}
          />
        </label>
        {Object.entries(FACETS).map(([name, title]) =>
          choices(name, title, facets?.[name as keyof Facets].map((value) => [value, value]) ?? []),
        )}
        {choices("status", "Status", Object.entries(STATUS_NAMES))}
        <span class="push" />
        <PickButton text="Import a folder" icon={FolderUp} folder />
        <PickButton text="Import scans" icon={Upload} kind="primary" />
      </div>
      <Imports onChange={reloadScans} />
      {scans?.count === 0 && query && (
        <Empty icon={SearchX} title="No scan matches">
          <button type="button" class="button" onClick={() => (filters.value = {})}>
            Clear the filters
          </button>
        </Empty>
      )}
      {scans?.count === 0 && !query && (
        <Empty icon={Upload} title="Drop scans here">
          <p>PLY, OBJ with its textures, glTF, GLB or STL; zip archives of them; or MultiScan folders.</p>
          <p>
            Phones send their frames to <a href="captures/">Captures</a>, and assembly manuals are under{" "}
            <a href="manuals/">Manuals</a>.
          </p>
        </Empty>
      )}
      {[...scenes].map(([scene, rows]) => (
        <section class="scene" key={scene} data-scene={scene} data-scene-name={rows[0].scene_name}>
          <header>
            <h2 class="clip">{rows[0].scene_name}</h2>
            <PickButton text="Add a rescan" icon={Plus} kind="plain" scene={scene} />
          </header>
          {rows.map((scan) => (
            <Row key={scan.id} scan={scan} onEdit={() => (editing.value = scan)} />
          ))}
        </section>
      ))}
      <Pager
        page={Number(filters.value.page || 1)}
        count={scans?.count ?? 0}
        onTurn={(page) => filter("page", String(page))}
      />
      {editing.value && <ScanDetails scan={editing.value} facets={facets} onClose={closeDetails} />}
      <DropTarget />
    </>
  );
}

function Row({ scan, onEdit }: { scan: ScanRow; onEdit(): void }) {
  const version = encodeURIComponent(scan.document + scan.frame.up);
  return (
    <article class="scan">
      <img
        src={`/api/scans/${scan.id}/thumbnail/?v=${version}`}
        alt=""
        loading="lazy"
        width={136}
        height={85}
      />
      <div>
        <a class="clip" href={`/scans/${scan.id}/`}>
          {scan.name}
        </a>
        <p class="muted clip">
          <code>{scan.export_id}</code> · {counted(scan.face_count, "face")} · {describeFrame(scan.frame)}
        </p>
        <p class="muted clip">
          {[scan.room_type, scan.source, scan.licence, scan.notes].filter(Boolean).join(" · ")}
        </p>
        {scan.notices.length > 0 && (
          <p class="notice clip">
            <TriangleAlert /> {scan.notices[0]}
          </p>
        )}
      </div>
      <span class="progress">
        <Meter share={scan.progress} name="Share of the area labelled" />
        {percent(scan.progress)}
      </span>
      <StatusBadge status={scan.status} />
      <IconButton icon={Pencil} name={`Details of ${scan.name}`} onClick={onEdit} />
    </article>
  );
}
