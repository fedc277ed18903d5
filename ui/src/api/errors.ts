import type { ApiError } from "./bindings";

/** Tauri's own failures arrive as plain strings. */
export function asApiError(thrown: unknown): ApiError {
  const isApiError = typeof thrown === "object" && thrown !== null && "code" in thrown && "message" in thrown;
  return isApiError ? (thrown as ApiError) : { code: "INTERNAL", message: String(thrown) };
}
