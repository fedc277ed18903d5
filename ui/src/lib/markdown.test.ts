// @vitest-environment jsdom
import { expect, test } from "vitest";

import { plainText, renderMarkdown } from "./markdown";

function render(text) {
  const holder = document.createElement("div");
  holder.innerHTML = renderMarkdown(text);
  return holder;
}

test.each([
  "<script>alert(1)</script>",
  '<img src="x" onerror="alert(1)">',
  "![pixel](https://example.invalid/pixel.png)",
  "[run](javascript:alert(1))",
  "[open](file:///etc/hosts) [edit](vscode://file/a) [here](#/settings)",
  '```html"><iframe>\n<iframe src="x"></iframe>\n```',
])("%s stays text", (text) => {
  const holder = render(text);
  expect(holder.querySelector("script, img, iframe, [href]")).toBeNull();
  expect(holder.textContent.trim()).not.toBe("");
});

test("web links, tables and code are rendered", () => {
  const holder = render(
    "[docs](https://example.invalid/a)\n\n| a |\n| -: |\n| 1 |\n\n```ts\nconst a = 1;\n```",
  );
  expect(holder.querySelector("a").href).toBe("https://example.invalid/a");
  expect(holder.querySelector("td").outerHTML).toBe('<td align="right">1</td>');
  expect(holder.querySelector(".hljs-keyword").textContent).toBe("const");
});

test("plain text drops markup and tables", () => {
  expect(plainText("# Done\n\nUse **`a`**\nnow.\n\n| x |\n| - |\n| y |\n\n- one")).toBe(
    "Done Use a now. one",
  );
});
