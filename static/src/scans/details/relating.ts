import { computed, signal } from "@preact/signals";
import { api } from "../../api";
import type { RelationKind, SuggestedRelation } from "../../api-types";
import { counted } from "../../ui/format";
import { toast } from "../../ui/toasts";
import { announce } from "../../ui/undoing";
import type { Label } from "../labels";
import type { Workspace } from "../workspace";
import { type Relation, relationOp, sentenceOf } from "./details";

const PROPOSED_KINDS = ["stands_on", "hangs_on"];

/** Makes relations: by two clicks, or from what the server proposes. */
export class Relating {
  readonly kind = signal<RelationKind | undefined>(undefined);
  readonly hovered = signal<Label | undefined>(undefined);
  readonly isAsking = signal(false);
  /** Those that nobody has made or dropped yet. */
  readonly proposed = computed(() => {
    const { details } = this.workspace;
    const read = this.suggestions.value.flatMap((each) => details.read(each.source, each) ?? []);
    return read.filter((each) => !details.has(each));
  });
  private readonly sourceId = signal<string | null>(null);
  private readonly suggestions = signal<SuggestedRelation[]>([]);

  constructor(private readonly workspace: Workspace) {
    this.kind.value = workspace.details.kinds[0];
  }

  /** What was clicked first. */
  get source(): Label | undefined {
    return this.workspace.scan.labels.value.get(this.sourceId.value);
  }

  get canPropose(): boolean {
    return this.workspace.details.kinds.some(({ key }) => PROPOSED_KINDS.includes(key));
  }

  click(label: Label): void {
    const [{ scan, details }, { source }, kind] = [this.workspace, this, this.kind.value];
    this.sourceId.value = source ? null : label.id;
    if (!source) scan.select(label.id);
    if (!source || !kind || source.id === label.id) return;
    const relation = { kind, source, target: label };
    if (details.has(relation)) toast(`${sentenceOf(relation)} already.`);
    else announce(scan.document.replica, `${sentenceOf(relation)}.`, scan.edit([relationOp(relation)]));
  }

  cancel(): void {
    this.sourceId.value = null;
  }

  nextKind(): void {
    const { kinds } = this.workspace.details;
    this.kind.value = kinds[(kinds.indexOf(this.kind.value as RelationKind) + 1) % kinds.length];
  }

  async propose(): Promise<void> {
    const { scan } = this.workspace;
    this.isAsking.value = true;
    try {
      await scan.document.sync.flush();
      this.suggestions.value = (await api("GET", `scans/${scan.id}/suggest-relations/`)).relations;
    } finally {
      this.isAsking.value = false;
    }
    if (!this.proposed.value.length) toast("No further object was found to stand or hang on a labelled one.");
  }

  accept(relations = this.proposed.value): void {
    const { replica } = this.workspace.scan.document;
    const patch = replica.edit(relations.map(relationOp), "machine");
    this.drop(relations);
    announce(replica, `Accepted ${counted(relations.length, "relation")}.`, patch);
  }

  drop(relations: Relation[] = this.proposed.value): void {
    this.suggestions.value = this.suggestions.value.filter(
      ({ source }) => !relations.some((each) => each.source.id === source),
    );
  }
}
