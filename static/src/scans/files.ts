/** What the import made of a scan. The document and face count in each address let the browser cache it. */

import { request } from "../api";
import { unpackArrays } from "../viewport/packed";
import type { MeshData } from "../viewport/triangles";
import type { Viewport } from "../viewport/viewport";

type Named = { id: number; document: string; face_count: number };

/** The number rises when an upgrade changes what is stored, such as a scan's colours. */
export function cacheKey(document: string): string {
  return `2-${document}`;
}

function fetchFile({ id, document, face_count }: Named, name: string): Promise<Response> {
  return request("GET", `scans/${id}/${name}/?v=${cacheKey(document)}-${face_count}`);
}

export async function fetchArrays<T>(scan: Named, name: string): Promise<T> {
  return unpackArrays(await (await fetchFile(scan, name)).arrayBuffer());
}

/** Each shows as it arrives, so that work can start without them. */
export async function loadTextures(scan: Named, { textures }: MeshData, viewport: Viewport): Promise<void> {
  for (const number of textures.keys()) {
    const file = await (await fetchFile(scan, `textures/${number}`)).blob();
    await viewport.surface.setTexture(number, textures.length, file);
    viewport.redraw();
  }
}
