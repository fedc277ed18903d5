import { readFileSync } from "node:fs";

import { expect, test } from "../support/served";

test.use({ permissions: ["clipboard-read", "clipboard-write"], firstScreen: "#/usage/cost" });

test("a click leads from a day down to a prompt, and the table is saved as CSV", async ({ page, serve }) => {
  await serve(["--demo"]);
  for (const grouping of ["day", "project", "session", "prompt"]) {
    await expect(page.getByRole("columnheader").first()).toHaveText(grouping);
    if (grouping === "session") {
      const download = page.waitForEvent("download");
      await page.getByRole("button", { name: "CSV" }).click();
      expect(readFileSync(await (await download).path(), "utf8")).toMatch(/^\uFEFFkey,label,requests,.*\n.+/);
    }
    await page.getByRole("table").getByRole("link").first().click();
  }
  await expect(page.getByRole("list", { name: "Messages" })).toBeVisible();
});

test("a price of one's own changes the figures, and a bad table is refused", async ({ page, serve }) => {
  await serve(["--demo"]);
  await page.getByLabel("Group by").selectOption("model");
  const row = page
    .getByRole("row", { name: /gpt|claude/ })
    .filter({ hasText: "~" })
    .first();
  const [model, before] = [await row.getByRole("link").innerText(), await row.innerText()];
  await page.getByRole("link", { name: "Prices and budgets" }).click();
  await page.getByLabel("Price table").fill("/nowhere/data.json");
  await page.getByRole("button", { name: "Use it" }).click();
  await expect(page.getByText("Cannot read /nowhere/data.json")).toBeVisible();
  await page.getByLabel("Model", { exact: true }).fill(model);
  await page.getByLabel("Input").fill("9000");
  await page.getByLabel("Output").fill("9000");
  await page.getByRole("button", { name: "Add", exact: true }).click();
  await expect(page.getByText("Input $9000 · Output $9000")).toBeVisible();
  await page.goBack();
  await expect(row).toContainText(model);
  expect(await row.innerText()).not.toBe(before);
});

test("a report is copied as Markdown", async ({ page, serve }) => {
  await serve(["--demo"]);
  await expect(page.getByRole("table")).toBeVisible();
  await page.getByRole("link", { name: "Report" }).click();
  await page.getByLabel("Range").selectOption("Last 30 days");
  await expect(page.getByRole("heading", { name: "shop-api" })).toBeVisible();
  await page.getByRole("button", { name: "Copy" }).click();
  await expect
    .poll(() => page.evaluate(() => navigator.clipboard.readText()))
    .toMatch(/^# Work from .*## shop-api.*Still open/s);
});

test("a report of all time has no first day", async ({ page, serve }) => {
  const { url } = await serve(["--demo"]);
  await page.goto(url.split("#")[0] + "#/usage/report?range=all");
  await expect(page.getByRole("article", { name: "Report" })).toContainText(/All work up to.*shop-api/s);
});
