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

export interface Page<T> {
  count: number;
  results: T[];
}

export const UNREACHABLE = "The server cannot be reached. Check the network, and try again.";

/** Read for each request: signing in again, in another tab, changes the cookie. */
export function apiHeaders(): Record<string, string> {
  const csrf = /(?:^|; )joinery_csrf=([^;]*)/.exec(document.cookie)?.[1] ?? "";
  return { "X-CSRFToken": csrf, "Joinery-User": String(context.user.id) };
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
  const headers = { ...apiHeaders(), ...(isForm ? {} : { "Content-Type": "application/json" }) };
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

export async function api<T>(method: string, path: string, body?: unknown, signal?: AbortSignal): Promise<T> {
  const response = await request(method, path, body, signal);
  return response.status === 204 ? (undefined as T) : response.json();
}
