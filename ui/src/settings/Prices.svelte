<script lang="ts">
  import X from "@lucide/svelte/icons/x";

  import { type Budget, commands, type OwnPrice } from "../api/bindings";
  import { clock } from "../lib/clock.svelte";
  import { calendarDay, dotted } from "../lib/format";
  import { Live } from "../lib/live.svelte";
  import { attempt, toasts } from "../shell/toasts.svelte";

  const RATES: [keyof OwnPrice, string][] = [
    ["input", "Input"],
    ["output", "Output"],
    ["cacheRead", "Cache read"],
    ["cacheWrite", "Cache write"],
  ];
  const BUDGETS: [keyof Budget, string][] = [
    ["dailyUsd", "Daily"],
    ["monthlyUsd", "Monthly"],
  ];

  const prices = new Live(commands.priceSettings, (change) => change.everything);
  const budget = new Live(commands.budget, (change) => change.everything);

  /** The form keeps what was typed if that is refused. */
  function submit(save: (field: (name: string) => string) => Promise<unknown>) {
    return (event: SubmitEvent & { currentTarget: HTMLFormElement }): void => {
      event.preventDefault();
      const [form, fields] = [event.currentTarget, new FormData(event.currentTarget)];
      attempt(async () => {
        await save((name) => `${fields.get(name) as string}`.trim());
        form.reset();
        toasts.notice("Every estimate now follows the new prices.");
      });
    };
  }

  const amount = (text: string): number | null => (text === "" ? null : Number(text));

  const addPrice = submit((field) =>
    commands.setOwnPrice(field("model"), {
      input: Number(field("input")),
      output: Number(field("output")),
      cacheRead: amount(field("cacheRead")),
      cacheWrite: amount(field("cacheWrite")),
    }),
  );

  function removePrice(model: string, price: OwnPrice): void {
    attempt(async () => {
      await commands.setOwnPrice(model, null);
      toasts.notice(`Removed your price for ${model}`, () =>
        attempt(() => commands.setOwnPrice(model, price)),
      );
    });
  }

  function setBudget(name: keyof Budget, text: string): void {
    attempt(
      async () =>
        (budget.value = await commands.setBudget({ ...budget.value, [name]: amount(text) || null })),
    );
  }
</script>

{#if prices.value && budget.value}
  {const { asOf, tableFile, own } = $derived(prices.value)}
  <section>
    <h2 class="heading">Prices and budgets</h2>
    <ul class="card rows">
      <li>
        <p class="row">
          <span class="grow">
            <strong>Price table:</strong>
            {#if tableFile}<span class="path">{tableFile}</span>{:else}the bundled one{/if}, of {calendarDay(
              asOf,
              clock.now,
            )}
          </span>
          {#if tableFile}
            <button class="button small" onclick={() => attempt(() => commands.setPriceTable(null))}>
              Use the bundled one
            </button>
          {/if}
        </p>
        <form class="row" onsubmit={submit((field) => commands.setPriceTable(field("path")))}>
          <input
            class="field grow"
            name="path"
            aria-label="Price table"
            placeholder="The path of a newer data.json from genai-prices"
            required
          />
          <button class="button">Use it</button>
        </form>
      </li>
      <li>
        <p><strong>Your own prices,</strong> <span class="muted">in dollars for a million tokens</span></p>
        {#each Object.entries(own) as [model, price] (model)}
          <p class="row">
            <span class="mono clip">{model}</span>
            <span class="grow clip muted">
              {dotted(...RATES.map(([rate, name]) => price[rate] !== null && `${name} $${price[rate]}`))}
            </span>
            <button
              class="quiet-button"
              aria-label="Remove the price of {model}"
              onclick={() => removePrice(model, price)}
            >
              <X size={14} />
            </button>
          </p>
        {/each}
        <form class="row wrap" onsubmit={addPrice}>
          <input
            class="field model"
            name="model"
            aria-label="Model"
            placeholder="A model's exact name"
            required
          />
          {#each RATES as [rate, name], at (rate)}
            <input
              class="field amount"
              type="number"
              min="0"
              step="any"
              name={rate}
              aria-label={name}
              placeholder={name}
              required={at < 2}
            />
          {/each}
          <button class="button">Add</button>
        </form>
      </li>
      <li>
        <p>
          <strong>Budgets,</strong>
          <span class="muted">in dollars. The app sends one notification when one is used up.</span>
        </p>
        <div class="row wrap">
          {#each BUDGETS as [name, label] (name)}
            <label class="row">
              {label}
              <input
                class="field amount"
                type="number"
                min="0"
                step="any"
                placeholder="None"
                value={budget.value[name]}
                onchange={(event) => setBudget(name, event.currentTarget.value)}
              />
            </label>
          {/each}
        </div>
      </li>
    </ul>
  </section>
{/if}

<style>
  li {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 8px;
    padding: 10px 14px;
  }

  strong {
    font-weight: 550;
  }

  .model {
    flex: 1 1 160px;
  }

  .amount {
    width: 118px;
  }
</style>
