<script lang="ts">
  import { setToken } from "../api/transport";
  import Notice from "../components/Notice.svelte";

  let token = $state("");

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    setToken(token.trim());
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
      />
      <button class="button primary">Continue</button>
    </form>
  </Notice>
</main>

<style>
  main {
    display: flex;
    height: 100%;
  }
</style>
