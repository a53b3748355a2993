import DOMPurify from "dompurify";
import { memo } from "preact/compat";
import { type MarkdownBlock, markdownBlocks } from "./render";
import { dispatch } from "./store";

const ALLOWED = {
  ALLOWED_TAGS:
    "a blockquote br button code div em h1 h2 h3 h4 h5 h6 hr li ol p pre s span strong table tbody td th thead tr ul".split(
      " ",
    ),
  ALLOWED_ATTR: ["class", "href", "role", "start", "tabindex", "title"],
  ALLOWED_URI_REGEXP: /^(https?|mailto):/i,
  ADD_URI_SAFE_ATTR: ["start", "tabindex"],
};

const Block = memo(
  ({ block }: { block: MarkdownBlock }) => (
    <div dangerouslySetInnerHTML={{ __html: DOMPurify.sanitize(block.html(), ALLOWED) }} />
  ),
  (old, fresh) => old.block.key === fresh.block.key,
);

/** Rendered Markdown. While text streams in, only its last block is drawn again, so a selection in the others stays. */
export const Markdown = memo(({ text }: { text: string }) => (
  <div
    class="markdown"
    onClick={activate}
    onKeyDown={(event) => event.key === "Enter" && isFileLink(event.target) && activate(event)}
  >
    {markdownBlocks(text).map((block, at) => (
      <Block key={at} block={block} />
    ))}
  </div>
));

const isFileLink = (target: EventTarget | null): boolean => target instanceof HTMLElement && "file" in target.dataset;

function activate({ target }: Event): void {
  const control = target instanceof Element ? target.closest<HTMLElement>("[data-file], [data-copy]") : null;
  if (control?.dataset.file) dispatch("openFile", { target: control.dataset.file });
  else if (control) {
    dispatch("copy", { text: control.closest(".code")?.querySelector("code")?.textContent ?? "" });
    control.classList.replace("codicon-copy", "codicon-check");
    setTimeout(() => control.classList.replace("codicon-check", "codicon-copy"), 1500);
  }
}
