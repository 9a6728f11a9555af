import type { Nodes } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";
import { useHost } from "./host";
import { listedLink } from "./links";

// What is switched off is left as the text that it was written as.
const OFF = ["htmlFlow", "htmlText", "definition", "codeIndented", "setextUnderline"];
const MAX_DEPTH = 16;
const TAGS: Record<string, string> = {
  paragraph: "p",
  emphasis: "em",
  strong: "strong",
  blockquote: "blockquote",
  listItem: "li",
  inlineCode: "code",
  code: "pre",
  break: "br",
  thematicBreak: "hr",
};

function draw(node: Nodes, source: string, hosts: string[], depth = 0): ComponentChildren {
  const written = () => source.slice(node.position?.start.offset, node.position?.end.offset);
  if (depth > MAX_DEPTH) return written();
  const inner =
    "children" in node
      ? node.children.map((child) => draw(child, source, hosts, depth + 1))
      : "value" in node
        ? node.value
        : undefined;
  switch (node.type) {
    case "image":
      return node.alt;
    case "link": {
      const href = listedLink(node.url, hosts);
      return href ? h("a", { href, target: "_blank", rel: "noopener noreferrer" }, inner) : written();
    }
    case "heading":
      return h("p", null, h("strong", null, inner));
    case "list":
      return node.ordered ? h("ol", { start: node.start ?? 1 }, inner) : h("ul", null, inner);
    default:
      return TAGS[node.type] ? h(TAGS[node.type], null, inner) : inner;
  }
}

/** Model text. It becomes elements from a short list: no HTML, no image and no link to an unlisted host. */
export function Markdown({ text }: { text: string }) {
  const hosts = useHost().me.link_hosts;
  const drawn = useMemo(
    () => draw(fromMarkdown(text, { extensions: [{ disable: { null: OFF } }] }), text, hosts),
    [text],
  );
  return (
    <div class="markdown" dir="auto">
      {drawn}
    </div>
  );
}
