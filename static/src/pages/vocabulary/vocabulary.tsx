import { useSignal } from "@preact/signals";
import { Download, Pencil, Plus } from "lucide-preact";
import { context } from "../../context";
import { MOBILITIES } from "../../scans/naming";
import { IconButton } from "../../ui/controls";
import { counted } from "../../ui/format";
import { useLoaded } from "../../ui/loading";
import { toast } from "../../ui/toasts";
import { CsvButton } from "../common/csv-button";
import { SearchField } from "../common/filters";
import { BLANK, type Category, CategoryEditor, PartRenamer, partsOf } from "./category-editor";

const LAYOUTS = { vocabulary: "CSV", objects: "Object label map", parts: "Part label map" };

export function VocabularyPage() {
  const { id, role } = context.project;
  const [categories = [], reload] = useLoaded(`projects/${id}/vocabulary/`);
  const [query, editing] = [useSignal(""), useSignal<Category | null>(null)];
  const renamesPart = useSignal(false);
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
    [editing.value, renamesPart.value] = [null, false];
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
          <button type="button" class="button" onClick={() => (renamesPart.value = true)}>
            <Pencil /> Rename a part
          </button>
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
            {[
              "Category",
              "Mobility",
              "Usual parts",
              "Synonyms",
              "Benchmark class",
              "Density",
              "Friction",
            ].map((title) => (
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
              <td class="tight muted">{each.density && `${each.density} kg/m³`}</td>
              <td class="tight muted">{each.friction}</td>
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
      {editing.value && <CategoryEditor category={editing.value} all={categories} onClose={close} />}
      {renamesPart.value && <PartRenamer all={categories} onClose={close} />}
    </div>
  );
}
