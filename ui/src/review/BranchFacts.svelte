<script lang="ts">
  import type { Branch } from "../api/bindings";

  let { branch, sessionBranch }: { branch: Branch; sessionBranch: string | null } = $props();
</script>

<p class="row wrap muted">
  <span>
    <span class="mono">{branch.name ?? "A detached HEAD"}</span> against
    {#if branch.base}<span class="mono">{branch.base}</span>{:else}its last commit{/if}
  </span>
  <span class={["chip", { bad: branch.dirty }]} title="Whether the worktree differs from its last commit">
    {branch.dirty ? "uncommitted changes" : "all committed"}
  </span>
  <span class="chip" title="Whether the last commit is on a remote, as far as the repository last heard">
    {branch.pushed ? "pushed" : "not pushed"}
  </span>
  {#if branch.pullRequest?.startsWith("https://")}
    <a class="link" href={branch.pullRequest} title={branch.pullRequest}>
      Pull request {branch.pullRequest.split("/").at(-1)}
    </a>
  {/if}
  {#if sessionBranch && sessionBranch !== branch.name}
    <span class="bad">The session worked on {sessionBranch}, which the folder has left.</span>
  {/if}
</p>

<style>
  p {
    padding: 0 var(--gutter) 8px;
  }
</style>
