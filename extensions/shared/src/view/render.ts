import hljs from "highlight.js/lib/common";
import MarkdownIt from "markdown-it";
import { linkKind } from "../links";

/** Longer code is shown plain: it is highlighted again with each piece that streams in. */
const MAX_HIGHLIGHTED = 20_000;

const markdown = new MarkdownIt({ html: false, linkify: true });
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
// The rules below decide what a link does, and file: links are wanted.
markdown.validateLink = () => true;

const escape = markdown.utils.escapeHtml;
const { rules } = markdown.renderer;

type Token = ReturnType<typeof markdown.parse>[number];

function openLink(token: Token | undefined, attribute: string): string {
  const target = String(token?.attrGet(attribute) ?? "");
  const kind = linkKind(target);
  if (kind === "web") return `<a href="${escape(target)}" title="${escape(target)}">`;
  const path = escape(/^file:/i.test(target) ? target : markdown.utils.lib.mdurl.decode(target));
  return kind === "file" ? `<a role="link" tabindex="0" data-file="${path}" title="${path}">` : `<a class="dead">`;
}

function code(token: Token | undefined): string {
  const text = token?.content.replace(/\n$/, "") ?? "";
  const language = token?.info.trim().split(/[\s:]/)[0] ?? "";
  const known = text.length <= MAX_HIGHLIGHTED && hljs.getLanguage(language);
  const html = known ? hljs.highlight(text, { language, ignoreIllegals: true }).value : escape(text);
  const copy = `<button class="icon codicon codicon-copy" data-copy="" title="Copy code" aria-label="Copy code"></button>`;
  return `<div class="code"><div class="code-bar"><span>${escape(language)}</span>${copy}</div><pre tabindex="0"><code>${html}</code></pre></div>`;
}

const cell = (token: Token | undefined): string =>
  `<${token?.tag} class="${/left|center|right/.exec(String(token?.attrGet("style")))?.[0] ?? ""}">`;

rules.link_open = (tokens, at) => openLink(tokens[at], "href");
// Loading an image would tell its server whatever the agent put in the address.
rules.image = (tokens, at) => `${openLink(tokens[at], "src")}${escape(tokens[at]?.content || "image")}</a>`;
rules.fence = rules.code_block = (tokens, at) => code(tokens[at]);
// The content security policy allows no style attribute.
rules.th_open = rules.td_open = (tokens, at) => cell(tokens[at]);

markdown.core.ruler.push("task_lists", ({ tokens, Token }) => {
  tokens.forEach(({ content, children }, at) => {
    const mark = tokens[at - 2]?.type === "list_item_open" && /^\[([ x])\] /i.exec(content);
    const first = children?.[0];
    if (!mark || !first?.content.startsWith(mark[0])) return;
    first.content = first.content.slice(mark[0].length);
    const [icon, label] = mark[1] === " " ? ["circle-large", "To do"] : ["pass-filled", "Done"];
    const box = new Token("html_inline", "", 0);
    box.content = `<span class="task codicon codicon-${icon}" role="img" aria-label="${label}"></span>`;
    children?.unshift(box);
  });
});

/** A paragraph, list or the like. Its HTML is the same for as long as `key` is. */
export interface MarkdownBlock {
  key: string;
  html(): string;
}

export function markdownBlocks(text: string): MarkdownBlock[] {
  const environment: NonNullable<Parameters<typeof markdown.parse>[1]> = {};
  const groups: Token[][] = [];
  for (const token of markdown.parse(text, environment)) {
    if (token.level === 0 && token.nesting >= 0) groups.push([]);
    groups.at(-1)?.push(token);
  }
  const lines = text.split(/\r\n?|\n/);
  const references = JSON.stringify(environment.references) ?? "";
  return groups.map((tokens) => ({
    key: references + lines.slice(...(tokens[0]?.map ?? [])).join("\n"),
    html: () => markdown.renderer.render(tokens, markdown.options, environment),
  }));
}
