import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";

import type { Home } from "./home";

/** A Taskmaster project with one task, whose second subtask is next. */
export class Project {
  path: string;
  file: string;

  constructor(home: Home) {
    this.path = join(home.path, "code/shop");
    this.file = join(this.path, ".taskmaster/tasks/tasks.json");
    const subtasks = [
      { id: 1, title: "Address form", status: "done" },
      { id: 2, title: "Validate card input", description: "Check the number.", status: "pending" },
    ];
    mkdirSync(join(this.file, ".."), { recursive: true });
    this.text = JSON.stringify(
      { master: { tasks: [{ id: 5, title: "Checkout", status: "in-progress", subtasks }] } },
      null,
      2,
    );
  }

  get text() {
    return readFileSync(this.file, "utf8");
  }

  set text(text: string) {
    writeFileSync(this.file, text);
  }

  /** Numbers them from 1, as Taskmaster does after one is removed. */
  setSubtasks(...titles: string[]) {
    const subtasks = titles.map((title, at) => ({ id: at + 1, title, status: "pending" }));
    const tasks = [{ id: 5, title: "Checkout", status: "in-progress", subtasks }];
    this.text = JSON.stringify({ master: { tasks } });
  }

  detailsOf(title: string): string {
    return (
      JSON.parse(this.text).master.tasks[0].subtasks.find((it: { title: string }) => it.title === title)
        .details ?? ""
    );
  }

  useModelAt(baseURL: string) {
    const main = { provider: "openai-compatible", modelId: "small", baseURL };
    writeFileSync(join(this.path, ".taskmaster/config.json"), JSON.stringify({ models: { main } }));
  }
}

/** A model on loopback that gives these answers in turn, and after them none. */
export async function mockModel(...answers: (string | Promise<string>)[]) {
  const server = createServer(async (request, response) => {
    request.resume();
    const content = await answers.shift();
    if (content === undefined) return;
    response.setHeader("Content-Type", "application/json");
    response.end(
      JSON.stringify({
        choices: [{ message: { content } }],
        usage: { prompt_tokens: 30, completion_tokens: 12 },
      }),
    );
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
