import type { Endpoints } from "./api-types";
import { context } from "./context";

/** A status of 0 means that the server was not reached. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

type Method = "GET" | "POST" | "PATCH" | "DELETE";
type Segment<S extends string> = string extends S
  ? "{}"
  : `${number}` extends S
    ? "{}"
    : S extends `${number}`
      ? "{}"
      : S;
type Route<P extends string> = P extends `${infer First}/${infer Rest}`
  ? `${Segment<First>}/${Route<Rest>}`
  : "";
/** The key in `Endpoints` of a path such as `jobs/${id}/?page=2`: its variables are {}, and it has no query. */
type Key<M extends Method, P extends string> = `${M} ${Route<P>}`;
type Endpoint<M extends Method, P extends string> = Endpoints[Key<M, P> & keyof Endpoints];

/** The path itself if the server has that endpoint, so that any other does not compile. */
export type Path<M extends Method, P extends string> = Key<M, P> extends keyof Endpoints ? P : never;
export type Body<M extends Method, P extends string> = Endpoint<M, P>["body"];
export type Answer<M extends Method, P extends string> = Endpoint<M, P>["answer"];

export const UNREACHABLE = "The server cannot be reached. Check the network, and try again.";

/** Read for each request: signing in again, in another tab, changes the cookie. */
export function apiHeaders(): Record<string, string> {
  const csrf = /(?:^|; )joinery_csrf=([^;]*)/.exec(document.cookie)?.[1] ?? "";
  return { "X-CSRFToken": csrf, "Joinery-User": String(context.user.id) };
}

/** The scan may get finer triangles while this page is open. Its edits are then still understood, but no question is. */
function facesHeader(path: string): Record<string, string> {
  const { scan } = context;
  const isAboutFaces = scan && !/^jobs\/|\/(patches|log|review)\//.test(path);
  return isAboutFaces ? { "Joinery-Faces": `${scan.id} ${scan.face_count}` } : {};
}

export function errorFrom(status: number, body: unknown): ApiError {
  if (status === 401) return new ApiError(status, "You are signed out. Sign in again.");
  const messages = Object.entries(body ?? {}).map(([field, text]) =>
    field === "detail" ? `${text}` : `${field.replaceAll("_", " ")}: ${text}`,
  );
  return new ApiError(status, messages.join(" ") || `The server failed (status ${status}).`);
}

export async function request(
  method: string,
  path: string,
  body?: unknown,
  signal?: AbortSignal,
): Promise<Response> {
  const isForm = body instanceof FormData;
  const headers = {
    ...apiHeaders(),
    ...facesHeader(path),
    ...(isForm ? {} : { "Content-Type": "application/json" }),
  };
  const response = await fetch(`/api/${path}`, {
    method,
    headers,
    body: isForm ? body : JSON.stringify(body),
    signal,
  }).catch(() => {
    throw new ApiError(0, UNREACHABLE);
  });
  if (!response.ok) throw errorFrom(response.status, await response.json().catch(() => null));
  return response;
}

/** The types of the body and of the answer follow from the method and the path. */
export async function api<M extends Method, P extends string>(
  method: M,
  path: Path<M, P>,
  body?: Body<M, P>,
  signal?: AbortSignal,
): Promise<Answer<M, P>> {
  const response = await request(method, path, body, signal);
  return response.status === 204 ? (undefined as never) : response.json();
}

/** The endpoints under one scan or one manual, by their names, such as "suggest-box". */
export type Tools<Owner extends "scans" | "manuals"> = {
  [K in keyof Endpoints as K extends `${"GET" | "POST"} ${Owner}/{}/${infer Name}/`
    ? Name
    : never]: Endpoints[K];
};

/** A tool is asked with POST if it takes a body. */
export async function askTool<T extends { body: unknown; answer: unknown }>(
  path: string,
  body?: T["body"],
): Promise<T["answer"]> {
  return (await request(body ? "POST" : "GET", path, body)).json();
}
