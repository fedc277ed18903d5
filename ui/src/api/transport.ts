/** The two ways to the core: the desktop's IPC, and HTTP from a browser. */
import { invoke as invokeDesktop, isTauri } from "@tauri-apps/api/core";

import type { ApiError } from "./bindings";

const TOKEN_KEY = "token";

export const isDesktop: boolean = isTauri();

/** Keeps the token of the printed address, and takes it out of the address bar. */
export function adoptToken(): void {
  const token = new URLSearchParams(location.search).get("token");
  if (token === null) return;
  setToken(token);
  history.replaceState(null, "", location.pathname + location.hash);
}

export function setToken(token: string): void {
  localStorage.setItem(TOKEN_KEY, token);
}

export function hasToken(): boolean {
  return localStorage.getItem(TOKEN_KEY) !== null;
}

export function authorization(): Record<string, string> {
  // A header cannot hold every character, and a token with such a one is wrong anyway.
  return { Authorization: `Bearer ${(localStorage.getItem(TOKEN_KEY) ?? "").replace(/[^ -~]/g, "?")}` };
}

/** What the generated commands call. It rejects with an `ApiError` and nothing else. */
export async function invoke<T>(command: string, args: Record<string, unknown> = {}): Promise<T> {
  try {
    return await (isDesktop ? invokeDesktop<T>(command, args) : invokeServer<T>(command, args));
  } catch (thrown) {
    throw asApiError(thrown);
  }
}

async function invokeServer<T>(command: string, args: Record<string, unknown>): Promise<T> {
  const response = await fetch(`/ui/call/${command}`, {
    method: "POST",
    headers: { ...authorization(), "Content-Type": "application/json" },
    body: JSON.stringify(args),
  }).catch(() => {
    throw "The server does not answer. Start `yardlight serve` again, and open the address it prints.";
  });
  const answer: unknown = await response.json();
  if (!response.ok) throw (answer as { error: ApiError }).error;
  return answer as T;
}

/** Tauri's own failures arrive as plain strings. */
export function asApiError(thrown: unknown): ApiError {
  const isApiError = typeof thrown === "object" && thrown !== null && "code" in thrown && "message" in thrown;
  return isApiError ? (thrown as ApiError) : { code: "INTERNAL", message: String(thrown) };
}
