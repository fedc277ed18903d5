import { asApiError } from "../api/errors";

interface Toast {
  text: string;
  isError: boolean;
  undo?: () => void;
  offer?: { label: string; run: () => void };
}

const NOTICE_MS = 5000;
const MOST = 3;

class Toasts {
  all: Toast[] = $state.raw([]);

  /** Something has worked since, so the errors of earlier tries go. */
  notice(text: string, undo?: () => void): void {
    this.all = this.all.filter(({ isError }) => !isError);
    const toast = this.#add({ text, isError: false, undo });
    setTimeout(() => this.dismiss(toast), NOTICE_MS);
  }

  /** Stays until it is dismissed. */
  lasting(text: string, offer?: Toast["offer"]): void {
    this.#add({ text, isError: false, offer });
  }

  /** An error stays until it is dismissed: it may take a while to read. */
  error(text: string): void {
    this.#add({ text, isError: true });
  }

  undo(toast: Toast | undefined = this.all.findLast(({ undo }) => undo)): void {
    toast?.undo?.();
    if (toast) this.dismiss(toast);
  }

  dismiss(toast: Toast): void {
    this.all = this.all.filter((other) => other !== toast);
  }

  #add(toast: Toast): Toast {
    this.all = [...this.all.filter((other) => other.text !== toast.text), toast].slice(-MOST);
    return toast;
  }
}

export const toasts = new Toasts();

/** Runs something that the person asked for, and tells them if it fails. */
export function attempt(action: () => Promise<unknown>): void {
  action().catch((thrown: unknown) => toasts.error(asApiError(thrown).message));
}
