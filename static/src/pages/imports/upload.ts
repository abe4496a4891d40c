/** Getting files from a drop or a picker to the server. */

import { ApiError, apiHeaders, errorFrom, UNREACHABLE } from "../../api";

export interface Picked {
  file: File;
  /** With its folders. */
  path: string;
}

const MAX_BYTES = 2 * 1024 ** 3;
const MAX_FILES = 900;
const CAPTURE = /\.(mp4|\w+\.zlib|jsonl)$/i;

export function fromPicker(files: FileList | null): Picked[] {
  return [...(files ?? [])].map((file) => ({ file, path: file.webkitRelativePath || file.name }));
}

export async function fromDrop(data: DataTransfer): Promise<Picked[]> {
  const entries = [...data.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  return entries.length ? (await Promise.all(entries.map(filesIn))).flat() : fromPicker(data.files);
}

async function filesIn(entry: FileSystemEntry): Promise<Picked[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((...settle) => (entry as FileSystemFileEntry).file(...settle));
    return [{ file, path: entry.fullPath.slice(1) }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Picked[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((...settle) => reader.readEntries(...settle));
    if (!batch.length) return found;
    found.push(...(await Promise.all(batch.map(filesIn))).flat());
  }
}

function checkSize(picked: Picked[]): void {
  if (picked.reduce((sum, { file }) => sum + file.size, 0) > MAX_BYTES) {
    throw new Error("An upload can hold 2 GB. Send these in smaller groups.");
  }
}

/** An app's capture has thousands of files, more than a request can hold, so they go as one archive. */
export async function packed(picked: Picked[]): Promise<Picked[]> {
  if (picked.length <= MAX_FILES) return picked;
  checkSize(picked);
  const { archives = [], loose = [] } = Object.groupBy(picked, ({ path }) =>
    /\.zip$/i.test(path) ? "archives" : "loose",
  );
  const { downloadZip } = await import("client-zip");
  const zip = await downloadZip(loose.map(({ file, path }) => ({ input: file, name: path }))).blob();
  const path = `${loose[0]?.path.match(/^([^/]+)\//)?.[1] ?? "files"}.zip`;
  return [{ file: new File([zip], path), path }, ...archives];
}

/** Adds the files to the form, or throws if they are too much for one upload. */
export function formOf(picked: Picked[], body = new FormData()): FormData {
  if (picked.length > MAX_FILES)
    throw new Error(`An upload can hold ${MAX_FILES} files. Zip these, or send fewer.`);
  checkSize(picked);
  for (const { file, path } of picked) {
    body.append("files", file);
    body.append("paths", path);
  }
  return body;
}

/** A raw capture is large, and is not needed where its finished mesh comes along. */
export function needlessCaptures(picked: Picked[]): Picked[] {
  const paths = new Set(picked.map(({ path }) => path));
  return picked.filter(({ path }) => CAPTURE.test(path) && paths.has(path.replace(CAPTURE, ".ply")));
}

export function upload(
  project: number,
  picked: Picked[],
  fields: Record<string, string>,
  onProgress: (share: number) => void,
) {
  return new Promise<{ id: string }>((resolve, reject) => {
    const body = formOf(picked);
    for (const [name, value] of Object.entries(fields)) body.append(name, value);
    const request = new XMLHttpRequest(); // fetch cannot report an upload's progress
    request.open("POST", `/api/projects/${project}/imports/`);
    request.responseType = "json";
    for (const [name, value] of Object.entries(apiHeaders())) request.setRequestHeader(name, value);
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onerror = () => reject(new ApiError(0, UNREACHABLE));
    request.onload = () =>
      request.status < 300 ? resolve(request.response) : reject(errorFrom(request.status, request.response));
    request.send(body);
  });
}
