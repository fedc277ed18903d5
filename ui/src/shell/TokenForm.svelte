<script lang="ts">
  import { hasToken, setToken } from "../api/transport";
  import Notice from "../components/Notice.svelte";

  let token = $state("");

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    const text = token.trim();
    setToken(/[?&]token=([^&#]+)/.exec(text)?.[1] ?? text);
    location.reload();
  }
</script>

<main>
  <Notice title="Yardlight needs its token">
    <p>
      Open the whole address that <code>yardlight serve</code> printed, or enter the value of
      <code>YARDLIGHT_TOKEN</code> if you set one.
    </p>
    <form class="row" onsubmit={submit}>
      <input
        class="field mono"
        type="password"
        aria-label="Token"
        autocomplete="off"
        required
        bind:value={token}
        {@attach (field) => field.focus()}
      />
      <button class="button primary">Continue</button>
    </form>
    {#if hasToken()}<p class="bad" role="alert">
        The server refused the last token. Unless you chose one, each start has its own.
      </p>{/if}
  </Notice>
</main>

<style>
  main {
    display: flex;
    height: 100%;
  }
</style>
