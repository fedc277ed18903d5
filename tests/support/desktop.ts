import { type ChildProcess, execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as pause } from "node:timers/promises";

import { expect } from "@playwright/test";
import { Builder, By, type WebDriver } from "selenium-webdriver";

import { type Home, program, stop } from "./home";
import { test as base } from "./served";

/** A display, a message bus and a window manager of the test's own, with the real app on them. */
export class Desktop {
  driver?: WebDriver;
  env: Record<string, string>;
  #children: ChildProcess[] = [];
  #driverUrl = "";
  #driverPid?: number;

  constructor(home: Home) {
    const runtime = join(home.path, "run");
    mkdirSync(runtime, { mode: 0o700 });
    this.env = {
      ...home.env,
      XDG_RUNTIME_DIR: runtime,
      NO_AT_BRIDGE: "1",
      GTK_USE_PORTAL: "0",
      GIO_USE_VFS: "local",
    };
  }

  /** It is ended with the test. */
  spawn(command: string, args: string[], env = {}) {
    const child = spawn(command, args, {
      cwd: this.env.XDG_RUNTIME_DIR,
      env: { ...this.env, ...env },
      stdio: ["pipe", "pipe", "ignore"],
    });
    this.#children.push(child);
    return child;
  }

  async #firstLine(command: string, args: string[]) {
    for await (const line of createInterface(this.spawn(command, args).stdout)) return line;
    throw new Error(`${command} printed nothing`);
  }

  async start() {
    this.env.DISPLAY = `:${await this.#firstLine("Xvfb", ["-displayfd", "1", "-screen", "0", "1700x1000x24", "-nolisten", "tcp"])}`;
    this.env.DBUS_SESSION_BUS_ADDRESS = await this.#firstLine("dbus-daemon", [
      "--session",
      "--print-address",
    ]);
    await this.#firstLine("openbox", ["--startup", "echo ready"]);

    const probe = createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    const { port } = probe.address() as AddressInfo;
    await once(probe.close(), "close");
    this.#driverPid = this.spawn("WebKitWebDriver", ["--host=127.0.0.1", `--port=${port}`], {
      TAURI_WEBVIEW_AUTOMATION: "true",
    }).pid;
    this.#driverUrl = `http://127.0.0.1:${port}`;
    await expect(() => fetch(`${this.#driverUrl}/status`)).toPass();
  }

  async spawnApp(...args: string[]) {
    await this.quit();
    const options = {
      browserName: "wry",
      "webkitgtk:browserOptions": { binary: program("yardlight-desktop"), args },
    };
    this.driver = await new Builder().usingServer(this.#driverUrl).withCapabilities(options).build();
  }

  async launch(...args: string[]) {
    await this.spawnApp(...args);
    this.xdotool("windowmove", "--sync", this.window(), "0", "0");
    // A script fails while the first page is still loading.
    await expect(async () => expect(await this.texts("nav")).not.toEqual([])).toPass({ timeout: 30_000 });
  }

  /** xdotool fails if any window goes while it walks them, as some do when a program starts. */
  window(title = "^Yardlight$", attempts = 5): string {
    try {
      return this.xdotool("search", "--sync", "--onlyvisible", "--name", title);
    } catch (error) {
      if (attempts === 1 || !String(error).includes("BadWindow")) throw error;
      return this.window(title, attempts - 1);
    }
  }

  /** Empty for the moment in which the focus passes from one window to the next. */
  activeWindow() {
    return spawnSync("xdotool", ["getactivewindow"], { env: this.env }).stdout.toString().trim();
  }

  /** As the person would, through the window manager. */
  async closeWindow() {
    this.xdotool("windowactivate", "--sync", this.window(), "key", "alt+F4");
    await expect.poll(() => this.isOpen("^Yardlight$")).toBe(false);
  }

  isOpen(title: string) {
    return spawnSync("xdotool", ["search", "--onlyvisible", "--name", title], { env: this.env }).status === 0;
  }

  async quit() {
    await this.driver?.quit();
    this.driver = undefined;
    // A launch before it has ended would hand over to it, and never open a window.
    const stillRunning = () => spawnSync("pgrep", ["-a", "-P", `${this.#driverPid}`]).stdout.toString();
    await expect.poll(stillRunning, { intervals: [20] }).toBe("");
  }

  async close() {
    await this.quit().catch(() => undefined);
    for (const child of this.#children.reverse()) await stop(child);
  }

  get page() {
    if (!this.driver) throw new Error("The app is not running");
    return this.driver;
  }

  xdotool(...args: string[]) {
    return execFileSync("xdotool", args, { env: this.env, timeout: 20_000 }).toString().trim();
  }

  /** The text of each matching element that is in view. */
  texts(selector: string): Promise<string[]> {
    const inView = (selector: string) =>
      [...document.querySelectorAll<HTMLElement>(selector)]
        .filter((element) => {
          const { top, bottom } = element.getBoundingClientRect();
          const frame = (element.closest("[role=list]") ?? document.body).getBoundingClientRect();
          return bottom > frame.top + 1 && top < frame.bottom;
        })
        .map((element) => element.innerText.replace(/\s+/g, " ").trim());
    return this.page.executeScript(inView, selector);
  }

  async click(text: string) {
    const target = By.xpath(`(//a | //button | //label)[contains(normalize-space(), "${text}")]`);
    await expect(() => this.page.findElement(target).click()).toPass({ timeout: 10_000 });
  }

  /** Drags a path from another program's window over the app, and lets go after `whileOver`. */
  async drop(path: string, whileOver?: () => Promise<void>) {
    const source = this.spawn("/usr/bin/python3", [join(import.meta.dirname, "drag_source.py"), path]);
    const window = this.window("^drag-source$");
    this.xdotool(
      "windowactivate",
      "--sync",
      window,
      "mousemove",
      "--window",
      window,
      "60",
      "40",
      "mousedown",
      "1",
    );
    // GTK starts a drag, and finds its target, only over several moves.
    for (let x = 1490; x > 600; x -= 70) {
      await pause(40);
      this.xdotool("mousemove", `${x}`, `${80 + (1490 - x) / 2}`);
    }
    await expect.poll(() => this.texts("[data-drop-target]")).toHaveLength(1);
    await whileOver?.();
    this.xdotool("mouseup", "1");
    await expect.poll(() => this.texts("[data-drop-target]")).toHaveLength(0);
    await stop(source);
  }

  /** Types a path into the system's file dialog, and confirms it. */
  async answerDialog(title: string, path: string) {
    const dialog = this.window(title);
    this.xdotool("windowactivate", "--sync", dialog, "key", "ctrl+l", "ctrl+a", "type", path);
    // The dialog ignores Enter until it has looked the path up.
    await expect(() => {
      if (this.isOpen(title)) this.xdotool("key", "Return", "sleep", "0.5");
      expect(this.isOpen(title)).toBe(false);
    }).toPass({ timeout: 10_000 });
  }

  async screenshot(file: string) {
    await this.page.executeAsyncScript(
      "document.fonts.ready.then(() => requestAnimationFrame(() => requestAnimationFrame(arguments[0])))",
    );
    writeFileSync(file, await this.page.takeScreenshot(), "base64");
  }
}

export const test = base.extend<{ desktop: Desktop }>({
  desktop: async ({ home }, use) => {
    const desktop = new Desktop(home);
    try {
      await desktop.start();
      await use(desktop);
    } finally {
      await desktop.close();
    }
  },
});

export { expect };
