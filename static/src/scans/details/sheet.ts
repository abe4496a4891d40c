import { batch, computed, effect, signal, untracked } from "@preact/signals";
import { Vector3 } from "three";
import type { Field } from "../../api-types";
import { stored } from "../../ui/stored";
import { toast } from "../../ui/toasts";
import { family, type Label, REMOVE } from "../labels";
import { bare } from "../panels/outline";
import { nextOf } from "../panels/placing";
import type { Workspace } from "../workspace";
import { isAsked, membersOf, type Option, optionsOf } from "./values";

/** The view waits this long, so that a held arrow key does not start a flight for every row. */
const FOLLOW_MS = 140;

/** The table of labels and fields. Its current row is the workspace's selection, and more rows can be chosen. */
export class Sheet {
  readonly query = signal("");
  readonly follows = stored("details.follow", true);
  readonly all = computed(() => {
    const { scan } = this.workspace;
    const objects = scan.labels.value.objects.filter((each) => each.category !== REMOVE);
    return objects.flatMap(family).filter((each) => scan.isPainted(each));
  });
  readonly rows = computed(() =>
    this.all.value.filter((each) => bare(each.fullName).includes(bare(this.query.value))),
  );
  private readonly position = signal(0);
  /** Several rows. They count only while the selected label is one of them. */
  private readonly several = signal<string[]>([]);
  private anchor?: string;
  private flight?: ReturnType<typeof setTimeout>;

  constructor(readonly workspace: Workspace) {}

  get field(): Field | undefined {
    return this.workspace.details.fields[this.position.value];
  }

  set field(field: Field) {
    this.position.value = this.workspace.details.fields.indexOf(field);
  }

  get chosen(): Label[] {
    const [{ active }, several] = [this.workspace.scan, this.several.value];
    if (!active) return [];
    return this.all.value.filter(({ id }) =>
      several.includes(active.id) ? several.includes(id) : id === active.id,
    );
  }

  /** Shows the chosen rows on the scan, until what it returns is called. */
  open(): () => void {
    const { scan, display } = this.workspace;
    const stop = effect(() => {
      const ids = this.chosen.map(({ id }) => id);
      if (!this.several.value.includes(scan.active?.id ?? "")) untracked(() => this.forgetSeveral());
      display.highlighted.value = ids;
    });
    return () => {
      stop();
      clearTimeout(this.flight);
      display.highlighted.value = [];
    };
  }

  choose(labels: Label[], current = labels.at(-1)): void {
    batch(() => {
      this.workspace.scan.select(current?.id ?? null);
      this.several.value = labels.length > 1 ? labels.map(({ id }) => id) : [];
    });
  }

  /** When extending, all the rows from where the range began. */
  goTo(label: Label, isExtending = false): void {
    const rows = this.rows.value;
    if (!isExtending || this.chosen.length < 2)
      this.anchor = isExtending ? this.workspace.scan.active?.id : label.id;
    const [to, from] = [rows.indexOf(label), rows.findIndex(({ id }) => id === this.anchor)];
    this.choose(from < 0 ? [label] : rows.slice(Math.min(from, to), Math.max(from, to) + 1), label);
    clearTimeout(this.flight);
    if (this.follows.value) this.flight = setTimeout(() => this.visit(label), FOLLOW_MS);
  }

  toggleRow(label: Label): void {
    const others = this.chosen.filter((each) => each !== label);
    this.choose(others.length < this.chosen.length ? others : [...others, label]);
  }

  chooseAlike(): void {
    const { active } = this.workspace.scan;
    const isAlike = (each: Label) => each.category === active?.category && !each.owner === !active.owner;
    this.choose(this.rows.value.filter(isAlike), active);
  }

  step(by: number, isExtending = false): void {
    const rows = this.rows.value;
    const at = rows.indexOf(this.workspace.scan.active as Label);
    const label = at < 0 ? rows.at(Math.min(by, 0)) : rows[at + by];
    if (label) this.goTo(label, isExtending);
  }

  stepAcross(by: number): void {
    const next = this.workspace.details.fields[this.position.value + by];
    if (next) this.field = next;
  }

  /** Down each column in turn. */
  nextProblem(): void {
    const { scan, details } = this.workspace;
    const cells = details.fields.flatMap((field) => this.all.value.map((label) => ({ field, label })));
    const isOpen = ({ label, field }: (typeof cells)[number]) => details.problem(label, field) !== undefined;
    const here = cells.find(({ field, label }) => field === this.field && label === scan.active);
    const next = nextOf(cells, here, isOpen) ?? cells.find(isOpen);
    if (!next) {
      toast("All that is required is filled in.");
      return;
    }
    if (!this.rows.value.includes(next.label)) this.query.value = "";
    this.field = next.field;
    this.goTo(next.label);
  }

  /** The chosen rows that the current field is for. */
  get targets(): Label[] {
    const { field } = this;
    return field ? this.chosen.filter((label) => isAsked(field, label)) : [];
  }

  isPicked({ value }: Option): boolean {
    const { field, targets } = this;
    const has = (label: Label) =>
      field && membersOf(this.workspace.details.get(label, field)).includes(value);
    return targets.length > 0 && targets.every(has);
  }

  /** One of several choices is added to all the chosen rows, or taken from them if they all have it. */
  pick(option: Option): void {
    const { field, workspace } = this;
    if (!field || !this.targets.length) return;
    if (field.type !== "choices") {
      workspace.details.set(this.targets, field, () => option.value);
      this.advance();
      return;
    }
    const isTaken = this.isPicked(option);
    workspace.details.set(this.targets, field, (label) => {
      const had = membersOf(workspace.details.get(label, field));
      const keys = optionsOf(field).map(({ value }) => value as string);
      const now = keys.filter((key) => (key === option.value ? !isTaken : had.includes(key)));
      return now.length ? now : undefined;
    });
  }

  /** From a single row, to the next that the field is for. False if it stays. */
  advance(): boolean {
    const { field, chosen } = this;
    const below = this.rows.value.slice(this.rows.value.indexOf(chosen[0]) + 1);
    const next = chosen.length === 1 && below.find((label) => field && isAsked(field, label));
    if (next) this.goTo(next);
    return Boolean(next);
  }

  clear(): void {
    if (this.field) this.workspace.details.set(this.chosen, this.field, () => undefined);
  }

  /** From its object's front, if someone has set that. */
  private visit(label: Label): void {
    const { scan, display } = this.workspace;
    const front = scan.record("box", label.owner ?? label)?.front as number[] | undefined;
    display.visit(
      label,
      front && new Vector3().fromArray(front).transformDirection(scan.surface.matrix),
      1.6,
    );
  }

  private forgetSeveral(): void {
    if (this.several.value.length) this.several.value = [];
  }
}
