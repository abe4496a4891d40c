/** Dropping files on the page, and following what becomes of them. */

import { signal, useSignal } from "@preact/signals";
import { type LucideIcon, Upload, X } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import { context } from "../../context";
import type { ShownJob } from "../../jobs";
import { isActive } from "../../jobs";
import { IconButton, Select } from "../../ui/controls";
import { stored } from "../../ui/stored";
import { toastError } from "../../ui/toasts";
import { JobRow, useJobs } from "../common/job-list";
import { fromDrop, fromPicker, needlessCaptures, type Picked, packed, upload } from "./upload";

const sending = signal<ShownJob[]>([]);
const sentCount = signal(0);
/** The jobs that were started on this page, until their outcome is dismissed or needs no more attention. */
const followed = stored<string[]>(`imports.${context.page}`, []);

/** By job, the notices of files that were not uploaded. */
const unsent = stored<Record<string, string[]>>(`imports-unsent.${context.page}`, {});

/** By job, how to send its files again. It lasts as long as the page, as the files do. */
const resenders = new Map<string, () => Promise<void>>();

/** For the scans that are imported from this page: the longest edge in metres, or "" for the file's own triangles. */
const longestEdge = signal("");
const EDGES: [string, string][] = [
  ["", "Keep the file's triangles"],
  ["0.04", "Refine to 4 cm"],
  ["0.02", "Refine to 2 cm"],
  ["0.01", "Refine to 1 cm"],
];

export function EdgeChoice() {
  const choose = (edge: string) => (longestEdge.value = edge);
  return (
    <Select name="Triangles of imported scans" value={longestEdge.value} options={EDGES} onChange={choose} />
  );
}

/** `fields` are those of the API's imports, such as `scene`. */
export async function send(picked: Picked[], fields: Record<string, string> = {}): Promise<void> {
  if (!picked.length) return;
  const needless = needlessCaptures(picked);
  const id = String(performance.now());
  const title = picked[0].path.split("/")[0];
  const show = (progress: number) => {
    const job: ShownJob = {
      id,
      kind: "import",
      title,
      status: "running",
      progress,
      message: "Uploading",
      result: {},
      created_at: "",
    };
    sending.value = [job, ...sending.value.filter((each) => each.id !== id)].sort(
      (a, b) => Number(b.id) - Number(a.id),
    );
  };
  show(0);
  try {
    const needed = picked.filter((each) => !needless.includes(each));
    const job = await upload(
      context.project.id,
      await packed(needed),
      longestEdge.value ? { edge: longestEdge.value, ...fields } : fields,
      show,
    );
    followed.value = [...followed.value.slice(-50), job.id];
    const notices = needless.map(({ path }) => `Skipped ${path}: its finished mesh came with it.`);
    const earlier = Object.entries(unsent.value).filter(([each]) => followed.value.includes(each));
    unsent.value = { ...Object.fromEntries(earlier), [job.id]: notices };
    resenders.set(job.id, () => send(picked, { ...fields, again: "true" }));
    sentCount.value++;
  } catch (error) {
    toastError(error);
  }
  sending.value = sending.value.filter((each) => each.id !== id);
}

addEventListener("beforeunload", (event) => sending.value.length && event.preventDefault());

export function PickButton(props: {
  text: string;
  icon: LucideIcon;
  kind?: string;
  folder?: boolean;
  scene?: number;
  /** By default, what is picked is imported at once. */
  onPick?(picked: Picked[]): void;
}) {
  const input = useRef<HTMLInputElement>(null);
  const onChange = ({ currentTarget }: { currentTarget: HTMLInputElement }) => {
    const picked = fromPicker(currentTarget.files);
    if (props.onPick) props.onPick(picked);
    else void send(picked, props.scene === undefined ? {} : { scene: String(props.scene) });
    currentTarget.value = "";
  };
  return (
    <>
      <button type="button" class={`button ${props.kind ?? ""}`} onClick={() => input.current?.click()}>
        <props.icon />
        {props.text}
      </button>
      <input
        ref={input}
        type="file"
        multiple
        hidden
        onChange={onChange}
        {...{ webkitdirectory: props.folder }}
      />
    </>
  );
}

/** Takes drops anywhere. One on an element with `data-scene` adds to that scene. */
export function DropTarget({
  text = "Drop to import, each as a new scene",
  onDrop = send,
}: {
  text?: string;
  onDrop?(picked: Picked[], fields: Record<string, string>): unknown;
}) {
  const target = useSignal<string | null>(null);
  useEffect(() => {
    const sceneUnder = (event: DragEvent) =>
      (event.target as Element).closest?.<HTMLElement>("[data-scene]")?.dataset;
    addEventListener("dragover", (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      const scene = sceneUnder(event);
      target.value = scene ? `Drop to add a rescan of ${scene.sceneName}` : text;
    });
    addEventListener("dragleave", (event) => event.relatedTarget || (target.value = null));
    addEventListener("drop", (event) => {
      event.preventDefault();
      target.value = null;
      const scene = sceneUnder(event)?.scene;
      if (event.dataTransfer)
        fromDrop(event.dataTransfer).then((picked) => onDrop(picked, scene ? { scene } : {}), toastError);
    });
  }, []);
  return target.value ? (
    <div class="drop-target">
      <p>
        <Upload /> {target.value}
      </p>
    </div>
  ) : null;
}

/** `hidden` are the jobs that the page shows in another way. */
export function Imports({ onChange, hidden = [] }: { onChange(): void; hidden?: (string | null)[] }) {
  const [all = [], reload] = useJobs();
  const jobs = all
    .map(withUnsent)
    .filter(
      (job) =>
        !["export", "release", "proposal", "poses", "step"].includes(job.kind) &&
        !hidden.includes(job.id) &&
        (isActive(job) || followed.value.includes(job.id)),
    );
  useEffect(() => void (sentCount.value && reload()), [sentCount.value]);
  const state = all.map((job) => `${job.status} ${job.progress}`).join();
  // Jobs that had all ended before the page opened are in its list already.
  const isFirstAnswer = useRef(true);
  useEffect(() => {
    if (!state) return;
    if (!isFirstAnswer.current || jobs.length > 0 || all.some(isActive)) onChange();
    isFirstAnswer.current = false;
  }, [state]);
  const dismiss = (job: ShownJob) => (followed.value = followed.value.filter((id) => id !== job.id));
  useEffect(() => {
    const isClean = ({ status, result }: ShownJob) =>
      status === "done" && !result.errors?.length && !result.notices?.length;
    const forget = () => jobs.filter(isClean).forEach(dismiss);
    addEventListener("pagehide", forget);
    return () => removeEventListener("pagehide", forget);
  });
  return (
    <ul class="jobs" aria-label="Imports" aria-live="polite">
      {[...sending.value, ...jobs].map((job) => (
        <JobRow key={job.id} job={job}>
          <OpenLink job={job} />
          {isAllKnown(job) && resenders.has(job.id) && (
            <button
              type="button"
              class="button"
              onClick={() => {
                dismiss(job);
                return resenders.get(job.id)?.();
              }}
            >
              Import anyway
            </button>
          )}
          {job.result.captures && (
            <a class="button" href={`/projects/${context.project.id}/captures/`}>
              {isActive(job) ? "Preview" : "Captures"}
            </a>
          )}
          {!isActive(job) && <IconButton icon={X} name="Dismiss" onClick={() => dismiss(job)} />}
        </JobRow>
      ))}
    </ul>
  );
}

/** Sending the files again would also double those that were new, so it is offered only where none was. */
function isAllKnown({ result }: ShownJob): boolean {
  const { passed_over = [] } = result;
  const named = [result.scans, result.manuals].flatMap((ids) => ids ?? []); // the known ones too
  return passed_over.length > 0 && passed_over.length === named.length && !result.captures?.length;
}

function withUnsent(job: ShownJob): ShownJob {
  const notices = [...(job.result.notices ?? []), ...(unsent.value[job.id] ?? [])];
  return { ...job, result: { ...job.result, notices } };
}

function OpenLink({ job: { result } }: { job: ShownJob }) {
  const paths = (["scans", "manuals"] as const).flatMap((kind) =>
    (result[kind] ?? []).map((id) => `/${kind}/${id}/`),
  );
  return paths.length === 1 ? (
    <a class="button" href={paths[0]}>
      Open
    </a>
  ) : null;
}
