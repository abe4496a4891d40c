import { api, type Page } from "../api";
import { context } from "../context";
import type { Frame } from "../scans/frame";
import { useLoaded } from "../ui/loading";
import { toast } from "../ui/toasts";
import { DetailsDialog, type Listed } from "./listed";

export interface ScanRow extends Listed {
  scene: number;
  scene_name: string;
  room_type: string;
  face_count: number;
  frame: Frame;
}

export const FACETS = { room_type: "Room type", source: "Source", licence: "Licence" } as const;
export type Facets = Record<keyof typeof FACETS, string[]>;

export function ScanDetails({ scan, facets, onClose }: { scan: ScanRow; facets?: Facets; onClose(): void }) {
  const isAdmin = context.project.role === "admin";
  const [scenes] = useLoaded<Page<{ id: number; name: string }>>(
    `scenes/?project=${context.project.id}&page_size=1000`,
  );
  const path = `scans/${scan.id}/`;
  const save = async ({ scene_name, scene = String(scan.scene), ...details }: Record<string, string>) => {
    await api("PATCH", path, details);
    if (scene_name !== scan.scene_name) await api("PATCH", `scenes/${scan.scene}/`, { name: scene_name });
    if (scene !== String(scan.scene)) {
      const moved = await api<ScanRow>("POST", `${path}move/`, { scene: Number(scene) || null });
      toast(`Moved. It is now ${moved.export_id}.`);
    }
  };
  return (
    <DetailsDialog row={scan} path={path} onSave={save} onClose={onClose}>
      <label class="field">
        <span>Name</span>
        <input name="name" defaultValue={scan.name} required maxLength={200} />
      </label>
      <label class="field">
        <span>Scene name</span>
        <input name="scene_name" defaultValue={scan.scene_name} required maxLength={200} />
      </label>
      {Object.entries(FACETS).map(([name, title]) => (
        <label class="field" key={name}>
          <span>{title}</span>
          <input
            name={name}
            defaultValue={scan[name as keyof Facets]}
            list={`known-${name}`}
            autocomplete="off"
          />
          <datalist id={`known-${name}`}>
            {facets?.[name as keyof Facets].map((value) => (
              <option key={value} value={value} />
            ))}
          </datalist>
        </label>
      ))}
      {isAdmin && (
        <label class="field">
          <span>Move (gives a new export id)</span>
          <select name="scene">
            <option value={scan.scene}>Stay in this scene</option>
            <option value="">To a new scene</option>
            {scenes?.results
              .filter(({ id }) => id !== scan.scene)
              .map(({ id, name }) => (
                <option key={id} value={id}>
                  To {name}
                </option>
              ))}
          </select>
        </label>
      )}
    </DetailsDialog>
  );
}
