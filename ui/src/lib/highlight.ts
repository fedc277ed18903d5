import hljs from "highlight.js/lib/common";
import dockerfile from "highlight.js/lib/languages/dockerfile";
import powershell from "highlight.js/lib/languages/powershell";

hljs.registerLanguage("dockerfile", dockerfile);
hljs.registerLanguage("powershell", powershell);
hljs.registerAliases(["svelte", "vue", "astro"], { languageName: "xml" });
hljs.registerAliases(["tf", "hcl", "env"], { languageName: "ini" });
hljs.registerAliases(["mdx"], { languageName: "markdown" });

/** Highlighting more would stall a scroll. */
const MAX_CHARS = 30_000;

/** The code as HTML, escaped, and highlighted if the language is known. */
export function highlight(code: string, language: string): string {
  const isKnown = code.length <= MAX_CHARS && hljs.getLanguage(language) !== undefined;
  return hljs.highlight(code, { language: isKnown ? language : "plaintext", ignoreIllegals: true }).value;
}

/** highlight.js knows languages by their file endings too. */
export function languageOf(path: string): string {
  return path.split(/[./\\]/).at(-1) ?? "";
}

/** Highlights lines together, so that a comment or a string may span several. Each comes back as HTML of its own. */
export function highlightLines(lines: string[], language: string): string[] {
  const open: string[] = [];
  return highlight(lines.join("\n"), language)
    .split("\n")
    .map((line) => {
      const opening = open.join("");
      for (const [tag] of line.matchAll(/<span[^>]*>|<\/span>/g)) {
        if (tag === "</span>") open.pop();
        else open.push(tag);
      }
      return opening + line + "</span>".repeat(open.length);
    });
}
