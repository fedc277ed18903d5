import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import * as grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

import { Claude, SESSION } from "../support/claude";
import { PROJECT } from "../support/home";
import { expect, test } from "../support/served";

const definition = loadSync(join(PROJECT, "src-tauri/cli/proto/yardlight/v1/tasks.proto"), {
  longs: Number,
  defaults: true,
});
const { Tasks } = grpc.loadPackageDefinition(definition).yardlight.v1;

/** Each client has a connection of its own. */
function connect(url: string, token: string | null = new URL(url).searchParams.get("token"), options = {}) {
  const own = { "grpc.enable_http_proxy": 0, "grpc.use_local_subchannel_pool": 1, ...options };
  const client = new Tasks(new URL(url).host, grpc.credentials.createInsecure(), own);
  const metadata = new grpc.Metadata();
  if (token) metadata.set("authorization", `Bearer ${token}`);
  return {
    call: (name: string, request = {}) =>
      new Promise((resolve) =>
        client[name](request, metadata, (error, reply) => resolve(error ? grpc.status[error.code] : reply)),
      ),
    watch: (request = {}) => client.watchTasks(request, metadata).on("error", () => undefined),
  };
}

test("each call of the gRPC service answers another maker's client", async ({ home, serve }) => {
  const claude = new Claude(home)
    .prompt("Go")
    .create("Sign", { metadata: { area: "auth" } })
    .create("Verify");
  claude.update("2", { addBlockedBy: ["1"] }).update("1", { status: "in_progress" });
  const { call } = connect((await serve()).url);
  const listId = SESSION.slice(0, 6);

  expect(await call("registerTaskList", { listId: SESSION, agentName: "ash" })).toMatchObject({
    initialTaskCount: 2,
  });
  expect(await call("listTaskLists", { agentName: "ash" })).toMatchObject({
    taskLists: [{ listId: SESSION, taskCount: 2 }],
  });
  expect(await call("syncTasks", { allLists: true })).toEqual({
    tasksAdded: 0,
    tasksUpdated: 0,
    tasksRemoved: 0,
  });
  expect(await call("listTasks", { agentName: "ash", blockedOnly: true })).toMatchObject({
    tasks: [{ claudeTaskId: "2", blockedBy: ["1"] }],
    totalCount: 1,
  });
  const { task } = await call("getTask", { listId, taskId: "1" });
  expect(task).toMatchObject({
    subject: "Sign",
    status: "in_progress",
    metadata: '{"area":"auth"}',
    completedAt: 0,
  });
  expect(Math.abs(task.startedAt - Date.now() / 1000)).toBeLessThan(600);
  expect(await call("getTaskStats", { listId })).toMatchObject({
    stats: { inProgressCount: 1, blockedCount: 1 },
  });
  for (const [format, part] of [
    ["", '"edges"'],
    ["mermaid", "t1 ==> t2"],
    ["dot", "t1 -> t2"],
  ])
    expect((await call("getTaskDependencies", { listId, format })).data).toContain(part);
  expect(await call("unregisterTaskList", { listId })).toEqual({});
  expect(await call("unregisterTaskList", { listId })).toBe("NOT_FOUND");
});

test("a refusal has gRPC's own code", async ({ serve }) => {
  const { url } = await serve();
  const { call } = connect(url);
  expect(await connect(url, null).call("listTasks")).toBe("UNAUTHENTICATED");
  expect(await connect(url, "wrong").call("listTasks")).toBe("UNAUTHENTICATED");
  expect(await connect(url, undefined, { "grpc.default_authority": "example.com" }).call("listTasks")).toBe(
    "PERMISSION_DENIED",
  );
  expect(await call("getTask", { listId: "none", taskId: "1" })).toBe("NOT_FOUND");
  for (const request of [{ status: "finished" }, { limit: -1 }])
    expect(await call("listTasks", request)).toBe("INVALID_ARGUMENT");
  expect(await call("listTasks", { listId: "x".repeat(17 << 20) })).toBe("OUT_OF_RANGE");
});

test("a follower that reads nothing holds up no other, and misses nothing", async ({ home, serve }) => {
  const folder = join(home.path, ".claude/tasks/plan");
  const write = (id: number) =>
    writeFileSync(
      join(folder, `${id}.json`),
      JSON.stringify({
        id: `${id}`,
        subject: `Job ${id}`,
        description: "Long. ".repeat(8000),
        status: "pending",
      }),
    );
  mkdirSync(folder, { recursive: true });
  write(1);
  const { url } = await serve();
  const [slow, quick] = [0, 1].map(() => connect(url).watch({ listId: "plan" }));
  const follow = (stream) => {
    const events: string[] = [];
    stream.on("data", ({ eventType, task }) => events.push(`${eventType} ${task.claudeTaskId}`));
    return events;
  };
  const [late, heard] = [follow(slow), follow(quick)];
  await expect.poll(() => [late, heard]).toEqual([["synced 1"], ["synced 1"]]);
  slow.pause();

  for (let id = 2; id <= 80; id++) write(id);
  await expect.poll(() => heard.length, { timeout: 40_000 }).toBe(80);
  expect([heard.includes("created 80"), late.length]).toEqual([true, 1]);
  slow.resume();
  await expect.poll(() => late).toEqual(heard);
  for (const stream of [slow, quick]) stream.cancel();
});
