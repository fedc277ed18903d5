/** Agent text is untrusted: it gets no raw HTML, no images, and links to the web only. */
import DOMPurify from "dompurify";
import MarkdownIt from "markdown-it";

import { highlight } from "./highlight";

const markdown = new MarkdownIt({ html: false, breaks: true, highlight });

// Agents link to files all the time. Those keep their words, and lose the link.
markdown.core.ruler.push("safe", (state) => {
  for (const token of state.tokens.flatMap((block) => [block, ...(block.children ?? [])])) {
    if (token.type === "link_open") {
      const href = String(token.attrGet("href"));
      token.attrs = [["title", href]];
      if (/^https?:\/\//i.test(href)) token.attrSet("href", href);
    } else if (token.type === "th_open" && state.tokens[state.tokens.indexOf(token) + 1]?.content === "") {
      // The blank corner of a table heads nothing.
      token.attrs = [["role", "cell"]];
    } else if (token.type === "image") {
      [token.type, token.content] = ["text", `(image: ${token.content || String(token.attrGet("src"))})`];
    } else if (token.attrGet("style")) {
      // A table's alignment. The content security policy allows no inline styles.
      token.attrs = [["align", String(token.attrGet("style")).replace("text-align:", "")]];
    }
  }
});

export function renderMarkdown(text: string): string {
  // The renderer already escapes. This guards against a fault in it.
  return DOMPurify.sanitize(markdown.render(text));
}

/** The opening of a text, on one line and without its markup. Tables make no sense that way, and are left out. */
export function plainText(text: string): string {
  let inTable = false;
  const words = markdown.parse(text.slice(0, 1200), {}).map((block) => {
    inTable = block.type === "table_open" || (inTable && block.type !== "table_close");
    const inline = block.children?.map((token) => (token.type.endsWith("break") ? " " : token.content));
    return inTable ? "" : (inline?.join("") ?? block.content);
  });
  return (words.join(" ").trim() || text.slice(0, 1200)).replace(/\s+/g, " ").trim();
}
