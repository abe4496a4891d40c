import { useSignal } from "@preact/signals";
import { api } from "../../api";
import type { Facets, Scan } from "../../api-types";
import { context } from "../../context";
import { Select } from "../../ui/controls";
import { useLoaded } from "../../ui/loading";
import { toast } from "../../ui/toasts";
import { DetailsDialog } from "../common/listed";

const NEW_SCENE = -1;
export const FACETS = { room_type: "Room type", source: "Source", licence: "Licence" } as const;

export function ScanDetails({ scan, facets, onClose }: { scan: Scan; facets?: Facets; onClose(): void }) {
  const isAdmin = context.project.role === "admin";
  const [scenes] = useLoaded(`scenes/?project=${context.project.id}&page_size=1000`);
  const path = `scans/${scan.id}/` as const;
  const destination = useSignal(scan.scene);
  const [stays, goesToNewScene] = [destination.value === scan.scene, destination.value === NEW_SCENE];
  const save = async ({ scene_name, ...details }: Record<string, string>) => {
    await api("PATCH", path, details);
    if (!stays) {
      const wanted = goesToNewScene ? { scene: null, name: scene_name } : { scene: destination.value };
      toast(`Moved. It is now ${(await api("POST", `${path}move/`, wanted)).export_id}.`);
    } else if (scene_name !== scan.scene_name)
      await api("PATCH", `scenes/${scan.scene}/`, { name: scene_name });
  };
  const others = (scenes?.results ?? []).filter(({ id }) => id !== scan.scene);
  return (
    <DetailsDialog row={scan} path={path} onSave={save} onClose={onClose}>
      <label class="field">
        <span>Name</span>
        <input name="name" defaultValue={scan.name} required maxLength={200} />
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
        <div class="field">
          <span>Scene</span>
          <Select
            name="Scene"
            value={destination.value}
            options={[
              [scan.scene, "Stay in this scene"],
              [NEW_SCENE, "Move to a new scene"],
              ...others.map(({ id, name }): [number, string] => [id, `Move to ${name}`]),
            ]}
            onChange={(scene) => (destination.value = scene)}
          />
          {!stays && <small class="muted">It gets a new export id. Its work and history go with it.</small>}
        </div>
      )}
      {stays || goesToNewScene ? (
        <label class="field">
          <span>{stays ? "Scene name" : "Name of the new scene"}</span>
          <input name="scene_name" defaultValue={scan.scene_name} required maxLength={200} />
        </label>
      ) : (
        <p class="muted">A name that both have, such as chair.1, will mean the same thing in both.</p>
      )}
    </DetailsDialog>
  );
}
