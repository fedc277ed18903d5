<script lang="ts">
  import Check from "@lucide/svelte/icons/check";
  import CircleDashed from "@lucide/svelte/icons/circle-dashed";
  import CirclePause from "@lucide/svelte/icons/circle-pause";
  import CornerDownRight from "@lucide/svelte/icons/corner-down-right";
  import ListTodo from "@lucide/svelte/icons/list-todo";
  import MessageCircleQuestionMark from "@lucide/svelte/icons/message-circle-question-mark";
  import Reply from "@lucide/svelte/icons/reply";
  import Undo from "@lucide/svelte/icons/undo-2";
  import X from "@lucide/svelte/icons/x";

  import { KIND_NAMES, OUTCOME_NAMES, type SessionDetail, type SubtaskEntry } from "../../api/bindings";
  import Spent from "../../components/Spent.svelte";
  import { clock } from "../../lib/clock.svelte";
  import * as format from "../../lib/format";
  import { plainText } from "../../lib/markdown";
  import { sessionHref } from "../../lib/route.svelte";
  import ExportMenu from "../ExportMenu.svelte";
  import LogButton from "./LogButton.svelte";

  let { session, subtask }: { session: SessionDetail; subtask: SubtaskEntry } = $props();

  const ICONS = {
    completed: Check,
    asked: MessageCircleQuestionMark,
    planned: ListTodo,
    failed: X,
    interrupted: CirclePause,
    open: CircleDashed,
    undone: Undo,
  };

  const index = $derived(subtask.subtaskIndex);
  const next = $derived(session.subtasks[index + 1]);
  const isRestoredPart = $derived(subtask.outcome === "undone" && subtask.kind === "steer");
  const Icon = $derived(ICONS[subtask.outcome]);
  const tokens = $derived(subtask.tokens);
  const ending = $derived.by(() => {
    const name = OUTCOME_NAMES[subtask.outcome];
    if (subtask.result === null) return subtask.outcome === "open" ? "No result yet" : name;
    return `${name}${subtask.outcome === "interrupted" ? " after" : ""}: ${plainText(subtask.result)}`;
  });
  const children = $derived(session.children.filter(({ id }) => session.childSubtasks[id] === index));
</script>

<div class={["step", { last: !next }]} data-kind={subtask.kind}>
  <span class="marker mono">{index}</span>
  <article class="card grow">
    <div class="top row">
      <span class="kind">{KIND_NAMES[subtask.kind]}</span>
      <span class="grow clip mono muted" title={format.fullTime(subtask.timestamp)}>
        {format.dotted(
          subtask.timestamp &&
            format.timeAfter(
              subtask.timestamp,
              session.subtasks[index - 1]?.timestamp ?? subtask.timestamp,
              clock.now,
            ),
          subtask.activeSeconds > 0 && format.duration(subtask.activeSeconds),
          format.messageRange(subtask),
          subtask.toolCallCount > 0 && format.counted(subtask.toolCallCount, "tool call"),
          subtask.approximate && "approximate",
        )}
      </span>
      {#if subtask.copied}
        <span class="chip above" title="Copied from another session, where its prompt, tokens and cost count">
          copied
        </span>
      {/if}
      {#if tokens.output > 0}
        <span class="tokens mono muted">
          {format.shortNumber(tokens.input + tokens.cacheRead + tokens.cacheWrite)} in · {format.shortNumber(
            tokens.output,
          )} out
        </span>
      {/if}
      {#if format.spent(subtask)}<span class="mono"><Spent spend={subtask} /></span>{/if}
      <span class="actions above row">
        <LogButton {session} subtask={index} />
        <ExportMenu id={session.id} subtask={index} />
      </span>
    </div>
    <a
      class={["prompt clamp covers-card", { muted: subtask.outcome === "undone" }]}
      href={sessionHref(session.id, "messages", { subtask: index })}
      data-row
    >
      {subtask.prompt.trim().slice(0, 1200) ||
        (isRestoredPart ? "(the rest of the subtask above)" : "(no text)")}
    </a>
    <p class="row muted">
      <span class={["row", { good: subtask.outcome === "completed", bad: subtask.outcome === "failed" }]}>
        <Icon size={14} />
      </span>
      <span class="grow clip">{ending}</span>
    </p>
    {#if subtask.toolCallCount > 0}
      <p class="tools row wrap">
        {#each subtask.toolCounts as { name, calls } (name)}<span class="chip">
            {name}{calls > 1 ? ` ×${calls}` : ""}
          </span>{/each}
        {#if subtask.files.length > 0}
          <a
            class="chip above"
            href={sessionHref(session.id, "files", { subtask: index })}
            title={subtask.files.join("\n")}
          >
            {format.counted(subtask.files.length, "file")} changed
          </a>
        {/if}
      </p>
    {/if}
    {#each session.answers.filter((answer) => answer.subtask === index) as { at, summary }, place (place)}
      <p class="row muted">
        <Reply size={14} />
        <span class="grow clip above" title="{format.fullTime(at)}: {summary}">{summary}</span>
      </p>
    {/each}
    {#each children as child (child.id)}
      <p class="row muted">
        <CornerDownRight size={14} />
        <a class="link clip above" href={sessionHref(child.id)}>{child.title}</a>
        <span class="mono"><Spent spend={child.totalSpend} /></span>
      </p>
    {/each}
  </article>
</div>

<style>
  .step {
    position: relative;
    display: flex;
    gap: 11px;
    padding: 4px var(--gutter);
  }

  .step.last {
    padding-bottom: 24px;
  }

  .step:not(.last)::before {
    content: "";
    position: absolute;
    top: 38px;
    bottom: -14px;
    left: calc(var(--gutter) + 12px);
    border-left: 1px solid var(--line);
  }

  .marker {
    min-width: 24px;
    height: 24px;
    margin-top: 10px;
    border: 1px solid var(--kind);
    border-radius: 12px;
    color: var(--kind);
    font-size: 11px;
    line-height: 22px;
    text-align: center;
  }

  article {
    position: relative;
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 3px;
    padding: 8px 12px 11px;
  }

  article:hover {
    border-color: var(--line-strong);
  }

  .top {
    gap: 10px;
    margin-right: -5px;
  }

  .kind {
    color: var(--kind);
    font-size: 12px;
    font-weight: 600;
  }

  .prompt {
    font-size: 13.5px;
    font-weight: 500;
  }

  .above {
    position: relative;
    z-index: 1;
  }

  .actions {
    flex: none;
    gap: 0;
  }

  .tools {
    margin-top: 3px;
  }

  @media (width < 1000px) {
    .tokens {
      display: none;
    }
  }
</style>
