import { execFile } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

import { expect, test } from "../support/desktop";
import { program, Task } from "../support/home";
import { Project } from "../support/taskmaster";

test("the app, a server, MCP and commands share one database", async ({ desktop, home }) => {
  const project = new Project(home);
  const run = async (...args: string[]) =>
    JSON.parse(
      (await promisify(execFile)(program("yardlight"), [...args, "--json"], { env: home.env })).stdout,
    );
  await desktop.launch(project.path);
  const [url] = await once(
    createInterface(
      desktop.spawn(program("yardlight"), ["serve", "--port", "0"], { YARDLIGHT_TOKEN: "t" }).stdout,
    ),
    "line",
  );
  const mcp = desktop.spawn(program("yardlight"), ["mcp"]);
  const send = (message: object) => mcp.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  send({
    id: 0,
    method: "initialize",
    params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } },
  });
  await once(mcp.stdout, "data");
  send({ method: "notifications/initialized" });

  const note = (prompt: string) => ({ id: "5.2", prompt, verbatim: true, projectRoot: project.path });
  const round = (number: number) => {
    new Task(join(home.clineTasks, `${number}`)).prompt(`Job ${number}`).complete("Done.").save();
    send({
      id: number,
      method: "tools/call",
      params: { name: "update_subtask", arguments: note(`By MCP ${number}`) },
    });
    return [
      run("sessions"),
      run(
        "update-subtask",
        "--verbatim",
        "--project",
        project.path,
        "--id",
        "5.2",
        "--prompt",
        `By hand ${number}`,
      ),
      fetch(new URL("/api/taskmaster/update-subtask", url), {
        method: "POST",
        headers: { Authorization: "Bearer t", "Content-Type": "application/json" },
        body: JSON.stringify(note(`By HTTP ${number}`)),
      }),
    ];
  };
  await Promise.all([1, 2, 3, 4, 5].flatMap(round));

  await expect.poll(async () => (await run("notes", "list")).notes.length).toBe(15);
  expect(new Set(project.text.match(/By \w+ \d/g)).size).toBe(15);
  expect(project.text.match(/By \w+ \d/g)).toHaveLength(15);
  await expect.poll(() => desktop.texts("nav a")).toContain("Sessions 5");
  await expect.poll(() => desktop.texts("footer")).toEqual([expect.stringContaining("Live")]);
});
