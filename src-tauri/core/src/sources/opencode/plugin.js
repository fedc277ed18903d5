// Written by Yardlight, which replaces or removes this file. It tells Yardlight when a session waits for permission.
import { spawn } from "node:child_process";

const [program, ...args] = ["yardlight"];

// The plugin is set up for each open folder, and each copy may hear every event.
const shared = (globalThis.yardlightPlugin ??= { open: new Map(), sending: Promise.resolve() });

function send(report) {
  // One at a time, so that an answer never overtakes its request.
  shared.sending = shared.sending
    .then(
      () =>
        new Promise((done) => {
          const child = spawn(program, args, {
            stdio: ["pipe", "ignore", "ignore"],
            windowsHide: true,
            timeout: 5000,
          });
          child.on("error", done).on("close", done);
          child.stdin.on("error", done).end(JSON.stringify(report));
        }),
    )
    .catch(() => {});
}

function hear(type, data) {
  if (type === "permission.asked" && !shared.open.has(data.id)) {
    shared.open.set(data.id, {
      sessionId: data.sessionID,
      callId: data.tool?.callID ?? data.source?.id,
      action: data.permission ?? data.action,
      resources: data.patterns ?? data.resources,
    });
  } else if (type === "permission.replied") {
    if (!shared.open.delete(data.requestID)) return;
  } else {
    // A turn that is interrupted ends its requests with no reply.
    if (type === "session.idle" || type?.startsWith("session.execution.")) {
      for (const [id, { sessionId }] of shared.open)
        if (sessionId === data?.sessionID) shared.open.delete(id);
    }
    return;
  }
  const open = [...shared.open.values()].find(({ sessionId }) => sessionId === data.sessionID);
  send({ sessionId: data.sessionID, open });
}

export default {
  id: "yardlight",
  // OpenCode 2 calls this.
  setup(context) {
    const stop = new AbortController();
    (async () => {
      for await (const event of context.event.subscribe({ signal: stop.signal }))
        hear(event.type, event.data);
    })().catch(() => {});
    return () => stop.abort();
  },
  // OpenCode 1 and Kilo Code call this.
  server: async () => ({ event: async ({ event }) => hear(event.type, event.properties) }),
};
