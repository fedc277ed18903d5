import { Claude, SESSION } from "../support/claude";
import type { Home } from "../support/home";
import { expect, test } from "../support/served";

test.use({ permissions: ["clipboard-read", "clipboard-write"], firstScreen: "#/now" });

const LONG = Array.from({ length: 900 }, (_, at) => `line ${at} of the log`).join("\n");

function mending(home: Home) {
  const claude = new Claude(home);
  claude.age = 3 * 86_400_000;
  claude
    .prompt("Mend the total")
    .run("pytest | tail", `${LONG}\nE  KeyError: '<b>vat</b>'\n1 failed\n${LONG}`);
  claude
    .say("The key is missing.")
    .write("cart.py", "import os\nrate = 0.2\n", "import os\nrate = None\n")
    .run("pytest", "1 passed");
  return claude.prompt("Add notes").write("NOTES.md", "# Notes\n").say("Done.");
}

test("a session is reviewed from Now, commented on and accepted, and returns when it changes", async ({
  page,
  home,
  serve,
}) => {
  const claude = mending(home);
  await serve();
  await page
    .getByRole("region", { name: "To review" })
    .getByRole("link", { name: /Mend the total/ })
    .click();
  await expect(page.getByRole("list", { name: "Files" }).getByRole("button")).toHaveText([
    /NOTES.md\s+\+1/,
    /cart.py\s+\+1\s+−1/,
  ]);
  await expect(page.getByRole("list", { name: "Checks" })).toContainText(/passed\s+· 1 edit since/);
  await expect(page.getByRole("link", { name: "#0 Mend the total The key is missing." })).toBeVisible();

  await page.keyboard.type("Njjjjc");
  await page.keyboard.type("Read it from the config");
  claude.write("later.py", "pass\n").say("And this.");
  await expect(page.getByRole("button", { name: "Show new changes" })).toBeVisible();
  await expect(page.getByLabel("Comment on cart.py:2")).toBeFocused();
  await page.getByRole("button", { name: "Accept" }).click();
  await expect(page.getByText("changed more files since this diff was shown")).toBeVisible();

  await page.reload();
  await page.getByRole("button", { name: "Side by side" }).click();
  await expect(page.getByLabel("Comment on cart.py:2")).toHaveValue("Read it from the config");
  await page.getByRole("button", { name: "Copy 1 comment" }).click();
  await expect
    .poll(() => page.evaluate(() => navigator.clipboard.readText()))
    .toContain("cart.py:2\n> rate = 0.2\nRead it from the config");
  await page.getByLabel("Changes of").selectOption("1");
  await expect(page.getByRole("list", { name: "Files" }).getByRole("button")).toHaveText([
    /NOTES.md/,
    /later.py/,
  ]);
  await expect(page.getByText("On cart.py:2")).toBeVisible();
  await page.getByRole("button", { name: "Accept" }).dblclick();
  await expect(page.getByRole("button", { name: /Accepted/ })).toBeVisible();

  await page.keyboard.press("h");
  await expect(page.getByText("Nobody needs you")).toBeVisible();
  claude.prompt("Once more").write("more.py", "pass\n").say("Done.");
  await expect(page.getByRole("region", { name: "To review" })).toBeVisible();
});

test("an error in the middle of a long output is found, opened in sight, and leads to its fix", async ({
  page,
  home,
  serve,
}) => {
  mending(home);
  await serve();
  const marked = () =>
    page.evaluate(() =>
      [...(CSS.highlights.get("sought") ?? [])].slice(0, 1).map((range) => {
        const { top, left } = (range as Range).getBoundingClientRect();
        return [
          String(range),
          document.elementFromPoint(left + 2, top + 4)?.closest("article") !== null && top < innerHeight,
        ];
      }),
    );
  await expect(page.getByRole("region", { name: "To review" })).toBeVisible();
  await page.keyboard.press("Control+k");
  await page.keyboard.type("keyerror");
  await expect(
    page.getByRole("option", { name: /KeyError: '<b>vat<\/b>'.*Line 901 of the output of pytest/ }),
  ).toBeVisible();
  await page.keyboard.press("Enter");
  await expect.poll(marked).toEqual([["KeyError", true]]);

  await page.getByRole("button", { name: "What fixed it" }).click();
  await expect(page.getByRole("dialog")).toContainText(/It passed\s+after changes to 1 file/);
  await expect(page.getByRole("dialog").getByText("rate = 0.2")).toBeVisible();
  await page.keyboard.press("Escape");

  await page.keyboard.press("Control+f");
  await page.keyboard.type("notes");
  await expect(page.getByText("1 of 2 messages")).toBeVisible();
  await page.keyboard.press("Enter");
  await expect(page.getByText("2 of 2 messages")).toBeVisible();
  await expect.poll(marked).toEqual([["NOTES", true]]);
});

test("the results page goes past the palette's hits, and takes a pattern", async ({ page, home, serve }) => {
  const claude = new Claude(home).prompt("Go");
  for (let number = 0; number < 130; number++) claude.run("make", `warning W${number} in the build`);
  await serve();
  await expect(page.getByRole("heading", { name: "Now" })).toBeVisible();
  await page.keyboard.press("Control+k");
  await page.keyboard.type("warning");
  await expect(page.getByText("The first 30 hits")).toBeVisible();
  await page.getByRole("button", { name: "All results" }).click();
  await page.getByRole("button", { name: "Show more" }).click();
  await expect(page.getByRole("list", { name: "Results" }).getByRole("listitem")).toHaveCount(130);

  await page.getByRole("button", { name: "Regular expression" }).click();
  await page.getByLabel("Search for").fill("W(12");
  await expect(page.getByRole("alert")).toHaveText(
    "The pattern is not valid: unclosed group, at character 2.",
  );
  await page.getByLabel("Search for").fill("W12\\d");
  await expect(page.getByRole("list", { name: "Results" }).getByRole("listitem")).toHaveCount(10);
});

test("a brief is edited, outlives closing its dialog, and is copied in the command of the chosen agent", async ({
  page,
  home,
  serve,
}) => {
  mending(home);
  const { url } = await serve();
  await page.goto(`${url}#/session/${SESSION}`);
  await page.getByRole("button", { name: "Hand off" }).click();
  await expect(page.getByLabel("Brief")).toHaveValue(/## The goal\n\n```\nMend the total/);
  await expect(page.getByLabel("Brief")).toBeFocused();
  await page.getByLabel("Brief").fill("Don't use $HOME");
  await page.keyboard.press("Escape");
  await page.keyboard.press("g");
  await page.getByRole("dialog").getByLabel("Agent").selectOption("Gemini CLI");
  await page.getByRole("button", { name: "Copy the command" }).click();
  await expect
    .poll(() => page.evaluate(() => navigator.clipboard.readText()))
    .toBe("cd '/work/app' && gemini -i 'Don'\\''t use $HOME'");
});

test("a key that comes right after a dialog was closed opens it again", async ({ page, home, serve }) => {
  mending(home);
  const { url } = await serve();
  await page.goto(`${url}#/session/${SESSION}`);
  await page.getByRole("button", { name: "Hand off" }).click();
  await page.getByRole("button", { name: "Close" }).evaluate(async (button: HTMLElement) => {
    const closed = new Promise((done) => button.closest("dialog")?.addEventListener("close", done));
    button.click();
    await Promise.resolve();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "g", bubbles: true }));
    await closed;
  });
  await expect(page.getByLabel("Brief")).toBeFocused();
});

test("on a hunk, c begins a comment and Enter opens the message behind it", async ({ page, home, serve }) => {
  mending(home);
  await serve();
  await page.getByRole("region", { name: "To review" }).getByRole("listitem").getByRole("link").click();
  const changes = page.getByRole("list", { name: "Changes" });
  await expect(changes.locator(".hunk").first()).toBeVisible();
  await page.keyboard.press("n");
  await expect(changes.locator(".hunk").first()).toBeFocused();
  await page.keyboard.press("c");
  await expect(changes.getByRole("textbox")).toBeFocused();
  await changes.locator(".hunk").first().press("Enter");
  await expect(page.getByRole("list", { name: "Messages" })).toBeVisible();
});

test("a review names the commands that do not say which files they changed", async ({
  page,
  home,
  serve,
}) => {
  const claude = new Claude(home).prompt("Tidy up").run("ls *.bak | xargs rm", "").say("Done.");
  const { url } = await serve();
  await page.goto(`${url}#/session/${SESSION}/files`);
  await expect(page.getByText("No change is known")).toBeVisible();
  await expect(page.getByText("ls *.bak | xargs rm")).toBeVisible();
  claude.prompt("Add notes").write("NOTES.md", "# Notes\n").say("Done.");
  await page.getByText("1 unclear command").click();
  await expect(page.getByText("ls *.bak | xargs rm")).toBeVisible();
});

test("a hand-off offers another agent than the one that is stuck", async ({ page, home, serve }) => {
  mending(home);
  await serve();
  await page.getByRole("region", { name: "To review" }).getByRole("listitem").getByRole("link").click();
  await page.getByRole("button", { name: "Hand off" }).click();
  await expect(page.getByRole("dialog").getByLabel("Agent")).toHaveValue("cline");
});
