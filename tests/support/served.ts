import { type ChildProcess, spawn } from "node:child_process";
import { createInterface } from "node:readline";

import { expect, test as base } from "@playwright/test";

import { Home, program, stop } from "./home";

interface Server {
  url: string;
  stop: () => Promise<void>;
}

interface Fixtures {
  home: Home;
  /** Where `serve` goes, unless the address names a screen. */
  firstScreen: string;
  /** Starts the real `yardlight serve` in the scratch home, and opens the address that it prints. */
  serve: (args?: string[], env?: Record<string, string>) => Promise<Server>;
}

export const test = base.extend<Fixtures>({
  firstScreen: ["#/sessions", { option: true }],

  // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern
  home: async ({}, use) => {
    const home = new Home();
    await use(home);
    home.remove();
  },

  serve: async ({ home, page, firstScreen }, use) => {
    const servers: ChildProcess[] = [];
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on(
      "console",
      (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()),
    );

    await use(async (args = [], env = {}) => {
      const port = args.includes("--port") ? [] : ["--port", "0"];
      const server = spawn(program("yardlight"), ["serve", ...port, ...args], {
        env: { ...home.env, ...env },
      });
      servers.push(server);
      for await (const url of createInterface(server.stdout)) {
        if (page.url() === "about:blank") await page.goto(url.includes("#") ? url : url + firstScreen);
        return { url, stop: () => stop(server) };
      }
      throw new Error(`The server stopped: ${server.stderr.read()}`);
    });

    await Promise.all(servers.map(stop));
    expect(faults).toEqual([]);
  },
});

export { expect };
