<script lang="ts">
  let { url }: { url: string } = $props();

  let enlarged = $state(false);
</script>

<button class={{ enlarged }} aria-expanded={enlarged} onclick={() => (enlarged = !enlarged)}>
  <img src={url} alt="Attachment" />
</button>

<style>
  button {
    max-width: 100%;
    justify-self: start;
    cursor: zoom-in;
  }

  /* A fixed height keeps the list from jumping when the image has been decoded. */
  img {
    display: block;
    max-width: 100%;
    height: 160px;
    border: 1px solid var(--line);
    border-radius: 6px;
    object-fit: scale-down;
  }

  .enlarged {
    cursor: zoom-out;
  }

  .enlarged img {
    height: auto;
  }
</style>
