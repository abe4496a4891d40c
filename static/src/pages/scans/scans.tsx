import { useSignal } from "@preact/signals";
import { FolderUp, Plus, SearchX, Upload } from "lucide-preact";
import { useEffect } from "preact/hooks";
import type { Facets, Scan } from "../../api-types";
import { context } from "../../context";
import { sendAbandoned } from "../../document/connection";
import { describeFrame } from "../../scans/frame";
import { STATUS_NAMES } from "../../team/phases";
import { Empty } from "../../ui/controls";
import { counted } from "../../ui/format";
import { useLoaded } from "../../ui/loading";
import { useFilters } from "../common/filters";
import { ListedRow } from "../common/listed";
import { DropTarget, EdgeChoice, Imports, PickButton } from "../imports/imports";
import { FACETS, ScanDetails } from "./scan-details";

export function ScansPage() {
  const { query, search, choice, pager, clear } = useFilters();
  const [scans, reloadScans] = useLoaded(`scans/?project=${context.project.id}&${query}`);
  const [facets, reloadFacets] = useLoaded(`scans/facets/?project=${context.project.id}`);
  const editing = useSignal<Scan | null>(null);
  useEffect(() => void sendAbandoned().then((any) => any && reloadScans()), []);

  const scenes = new Map<number, Scan[]>();
  for (const scan of scans?.results ?? []) scenes.set(scan.scene, [...(scenes.get(scan.scene) ?? []), scan]);
  const closeDetails = () => {
    editing.value = null;
    reloadScans();
    reloadFacets();
  };
  return (
    <>
      <div class="filters">
        {search}
        {Object.entries(FACETS).map(([name, title]) => {
          const known = facets?.[name as keyof Facets] ?? [];
          return (
            known.length > 0 &&
            choice(
              name,
              title,
              known.map((value) => [value, value]),
            )
          );
        })}
        {choice("status", "Status", Object.entries(STATUS_NAMES))}
        <div class="importing push">
          <EdgeChoice />
          <PickButton text="Import a folder" icon={FolderUp} folder />
          <PickButton text="Import scans" icon={Upload} kind="primary" />
        </div>
      </div>
      <Imports onChange={reloadScans} />
      {scans?.count === 0 && query && (
        <Empty icon={SearchX} title="No scan matches">
          <button type="button" class="button" onClick={clear}>
            Clear the filters
          </button>
        </Empty>
      )}
      {scans?.count === 0 && !query && (
        <Empty icon={Upload} title="Drop scans here">
          <p>
            Meshes, point clouds, a scanning app's folder, URDF, MJCF or USD models, or MultiScan folders;
            loose or zipped.
          </p>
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
            <ListedRow
              key={scan.id}
              row={scan}
              path={`scans/${scan.id}/`}
              look={scan.frame.up}
              onEdit={() => (editing.value = scan)}
            >
              <code>{scan.export_id}</code> · {counted(scan.face_count, "face")} · {describeFrame(scan.frame)}
            </ListedRow>
          ))}
        </section>
      ))}
      {pager(scans?.count)}
      {editing.value && <ScanDetails scan={editing.value} facets={facets} onClose={closeDetails} />}
      <DropTarget />
    </>
  );
}
