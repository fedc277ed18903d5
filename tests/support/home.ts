import { type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";

export const PROJECT = resolve(import.meta.dirname, "../..");

export function program(name: string) {
  const target = resolve(PROJECT, process.env.CARGO_TARGET_DIR ?? "target");
  return join(target, process.env.YARDLIGHT_PROFILE ?? "debug", name);
}

export async function stop(child: ChildProcess) {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.kill();
  await once(child, "exit");
}

/** A scratch home. The programs under test get its `env` and nothing else. */
export class Home {
  path = realpathSync(mkdtempSync(join(tmpdir(), "yardlight-test-")));
  env = { HOME: this.path, PATH: "/usr/bin:/bin", LANG: "C.UTF-8", TZ: "UTC" };
  clineTasks = join(this.path, ".config/Code/User/globalStorage/saoudrizwan.claude-dev/tasks");

  /** Copies one of the cases in fixtures/cline, by default to where Cline in VS Code keeps its tasks. */
  copy(name: string, parent = this.clineTasks) {
    const folder = join(parent, basename(name));
    cpSync(join(PROJECT, "fixtures/cline", name), folder, { recursive: true });
    return folder;
  }

  remove() {
    rmSync(this.path, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Writes a task as Cline does: both files whole, each through a rename. */
export class Task {
  log: object[] = [];
  history: object[] = [];

  constructor(
    public folder: string,
    public time = Date.now() - 3_600_000,
  ) {}

  #record(type: "say" | "ask", kind: string, text: string) {
    this.time += 2000;
    this.log.push({
      ts: this.time,
      type,
      [type]: kind,
      text,
      conversationHistoryIndex: this.history.length - 1,
    });
  }

  #send(...texts: string[]) {
    this.#record("say", "api_req_started", JSON.stringify({ tokensIn: 100, tokensOut: 20, cost: 0.01 }));
    this.history.push({ role: "user", content: texts.map((text) => ({ type: "text", text })) });
  }

  prompt(text: string) {
    const isFirst = this.log.length === 0;
    this.#record("say", isFirst ? "task" : "user_feedback", text);
    this.#send(isFirst ? `<task>\n${text}\n</task>` : `<feedback>\n${text}\n</feedback>`);
    return this;
  }

  /** A reply that calls a tool, and the tool's result. */
  call(prose: string, tool: string, input: Record<string, string>, result: string) {
    const parameters = Object.entries(input).map(([name, value]) => `<${name}>${value}</${name}>\n`);
    this.#record("say", "text", prose);
    this.history.push({
      role: "assistant",
      content: `${prose}\n<${tool}>\n${parameters.join("")}</${tool}>`,
    });
    this.#send(`[${tool}] Result:`, result);
    return this;
  }

  steps(count: number, label = "Step") {
    for (let step = 0; step < count; step++)
      this.call(`${label} ${step}.`, "read_file", { path: `src/${step}.ts` }, "export {};");
    return this;
  }

  ask(kind: string, text: string) {
    this.#record("ask", kind, text);
    return this;
  }

  complete(result: string) {
    this.#record("say", "completion_result", result);
    this.history.push({
      role: "assistant",
      content: `<attempt_completion>\n<result>${result}</result>\n</attempt_completion>`,
    });
    this.#record("ask", "completion_result", "");
    return this;
  }

  save() {
    mkdirSync(this.folder, { recursive: true });
    for (const [name, items] of [
      ["api_conversation_history.json", this.history],
      ["ui_messages.json", this.log],
    ] as const) {
      const temporary = join(this.folder, `${name}.tmp.1.x.json`);
      writeFileSync(temporary, JSON.stringify(items));
      renameSync(temporary, join(this.folder, name));
    }
    return this;
  }
}
