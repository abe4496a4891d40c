import { useSignal } from "@preact/signals";
import { FolderUp, RotateCw, Smartphone, Trash2, Upload } from "lucide-preact";
import { api } from "../../api";
import type { Capture } from "../../api-types";
import { context } from "../../context";
import { Dialog, Empty, IconButton } from "../../ui/controls";
import { counted, when } from "../../ui/format";
import { toastError } from "../../ui/toasts";
import { JobRow } from "../common/job-list";
import { Pager } from "../common/pager";
import { usePolled } from "../common/polling";
import { DropTarget, Imports, PickButton } from "./imports";
import { UploadAddresses } from "./upload-addresses";

/** A phone may start sending at any time. */
const POLL_MS = 1500;
const isAdmin = () => context.project.role === "admin";

export function CapturesPage() {
  const page = useSignal(1);
  const path = `captures/?project=${context.project.id}&page=${page.value}` as const;
  const { value: captures, problem, reload } = usePolled(path, POLL_MS);
  const erasing = useSignal<Capture | null>(null);
  return (
    <div class="captures">
      <div>
        <div class="filters">
          <span class="push" />
          <PickButton text="Import a folder" icon={FolderUp} folder />
          <PickButton text="Import a capture" icon={Upload} kind="primary" />
        </div>
        {problem && (
          <p class="notice" role="status">
            This list may be out of date. {problem}
          </p>
        )}
        <Imports onChange={reload} hidden={captures?.results.map(({ job }) => job)} />
        {captures?.count === 0 && (
          <Empty icon={Smartphone} title="Drop captures here, or send them from a phone">
            <p>
              What 3D Scanner App, Record3D, Stray Scanner or MultiScan's app exports, or a folder in the
              layout of ScanNet, nerfstudio, TUM or 7-Scenes. Each becomes a scan.
            </p>
            {!isAdmin() && <p>An admin can give you an address for your phone.</p>}
          </Empty>
        )}
        <ul class="jobs" aria-label="Captures">
          {captures?.results.map((each) => (
            <Row key={each.id} capture={each} reload={reload} onErase={() => (erasing.value = each)} />
          ))}
        </ul>
        <Pager page={page.value} count={captures?.count ?? 0} onTurn={(next) => (page.value = next)} />
      </div>
      {isAdmin() && <UploadAddresses />}
      {erasing.value && (
        <Erasing
          capture={erasing.value}
          onClose={() => {
            erasing.value = null;
            reload();
          }}
        />
      )}
      <DropTarget text="Drop to reconstruct" />
    </div>
  );
}

function Row({ capture, reload, onErase }: { capture: Capture; reload(): void; onErase(): void }) {
  const { id, name, status, message, files, previews, scan } = capture;
  const isArriving = status === "arriving";
  const messages = {
    arriving: `Arriving: ${counted(files.length, "file")} so far`,
    running: message || (capture.job ? "" : "Being reconstructed"),
    done: scan ? "Ready to paint." : "Its scan is in the bin.",
    failed: "No scan was made. Its files are kept.",
  };
  const job = {
    id: String(id),
    kind: "capture",
    title: `${name} · ${when(capture.created_at)}`,
    status: isArriving ? ("running" as const) : status,
    progress: capture.progress,
    message: messages[status],
    result: { errors: status !== "running" && message ? [message] : [], notices: capture.notices ?? [] },
    created_at: capture.created_at,
  };
  const preview = `/api/captures/${id}/preview/?n=${previews}`;
  const details = (
    <>
      {previews > 0 && (
        <a href={preview} target="_blank" rel="noreferrer">
          <img src={preview} loading="lazy" alt={`Preview of ${name}`} />
        </a>
      )}
      {previews > 0 && status === "running" && (
        <p class="muted">Holes and doubled walls will stay. If you see them, scan again.</p>
      )}
      {isAdmin() && (
        <p class="files muted">
          {files.map((file) => (
            <a key={file.id} href={`/api/captures/${id}/files/${file.id}/`}>
              {file.ending.slice(1)}
            </a>
          ))}
          {Math.ceil(files.reduce((sum, { size }) => sum + size, 0) / 1024 ** 2)} MB
        </p>
      )}
    </>
  );
  return (
    <JobRow job={job} details={details}>
      {scan && (
        <a class="button" href={`/scans/${scan}/`}>
          Open
        </a>
      )}
      {status === "failed" && (
        <IconButton
          icon={RotateCw}
          name={`Try ${name} again`}
          onClick={() => api("POST", `captures/${id}/retry/`).then(reload, toastError)}
        />
      )}
      {isAdmin() && (status !== "running" || !capture.job) && (
        <IconButton icon={Trash2} name={`Erase the raw files of ${name}`} onClick={onErase} />
      )}
    </JobRow>
  );
}

function Erasing({ capture, onClose }: { capture: Capture; onClose(): void }) {
  return (
    <Dialog title={`Erase the raw files of ${capture.name}`} onClose={onClose}>
      <div class="form">
        <p>
          Its video, depth and cameras leave the server, and this cannot be undone.
          {capture.scan && " Its scan and the labels stay."}
        </p>
        <div class="actions">
          <button
            type="button"
            class="button danger push"
            onClick={() => api("DELETE", `captures/${capture.id}/`).then(onClose, toastError)}
          >
            Erase
          </button>
        </div>
      </div>
    </Dialog>
  );
}
