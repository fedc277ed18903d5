import { once } from "node:events";
import { join } from "node:path";
import { createInterface, type Interface } from "node:readline";

import type { Desktop } from "./desktop";

/** A tray host and a notification server on the desktop's bus. */
export class Panel {
  menu: string[] = [];
  tooltip = "";
  /** A checksum of its pixels. */
  icon = 0;
  /** When the tray last changed. */
  at = 0;
  /** Each as "title | body". */
  notifications: string[] = [];
  lines: Interface;
  #process;

  constructor(desktop: Desktop) {
    this.#process = desktop.spawn("/usr/bin/python3", [join(import.meta.dirname, "panel.py")]);
    this.lines = createInterface(this.#process.stdout).on("line", (line) => {
      const event = JSON.parse(line);
      if (event.notification) this.notifications.push(event.notification);
      else Object.assign(this, event);
    });
  }

  static async start(desktop: Desktop) {
    const panel = new Panel(desktop);
    await once(panel.lines, "line");
    return panel;
  }

  click(text: string) {
    this.#process.stdin.write(`click ${text}\n`);
  }

  tapLastNotification() {
    this.#process.stdin.write("tap\n");
  }
}
