import { structuredPatch } from "diff";
import { useContext, useMemo, useState } from "preact/hooks";
import { baseName, formatToolValue } from "../format";
import { linkKind, splitLine } from "../links";
import type { Block, CallContent, DiffContent } from "../protocol";
import { Markdown } from "./Markdown";
import { Icon, IconButton, SearchMatch } from "./controls";
import { dispatch } from "./store";

const MAX_DIFF_LINES = 60;
const MAX_DIFF_EDITS = 1000;
const MAX_OUTPUT = 20_000;

function fileLabel(uri: string): string {
  const lines = /#L(\d+)(?:-L(\d+))?$/.exec(uri);
  const name = baseName(splitLine(uri).path);
  const plain = name.replace(/(%[\da-f]{2})+/gi, (escapes) => new URLSearchParams(`a=${escapes}`).get("a") ?? escapes);
  return lines ? `${plain}:${[...new Set(lines.slice(1).filter(Boolean))].join("-")}` : plain;
}

const uriOf = (block: Block) =>
  block.type === "resource_link" ? block.uri : block.type === "resource" ? block.resource.uri : undefined;

export function attachmentLabel(block: Block): string {
  const uri = uriOf(block);
  return uri ? fileLabel(uri) : block.type;
}

/** A file, an excerpt or an image that goes with a prompt. */
export function Attachment({ block, onRemove }: { block: Block; onRemove?: () => void }) {
  const uri = uriOf(block);
  const label = attachmentLabel(block);
  const content = (
    <>
      {block.type === "image" ? (
        <img src={dataUrl(block)} alt="" />
      ) : (
        <Icon name={block.type === "resource" ? "selection" : "file"} />
      )}
      <span class="clip">{label}</span>
    </>
  );
  return (
    <span class="chip">
      {uri && linkKind(uri) === "file" ? (
        <button type="button" onClick={() => dispatch("openFile", { target: uri })}>
          {content}
        </button>
      ) : (
        <span>{content}</span>
      )}
      {onRemove && <IconButton icon="close" label={`Remove ${label}`} onClick={onRemove} />}
    </span>
  );
}

const dataUrl = ({ mimeType, data }: { mimeType: string; data: string }) => `data:${mimeType};base64,${data}`;

export function Media({ block }: { block: Block }) {
  if (block.type === "image") return <img class="media" src={dataUrl(block)} alt="An image from the agent" />;
  if (block.type === "audio") return <audio controls src={dataUrl(block)} />;
  // Some agents fence a tool's output as Markdown. What is not fenced is a program's text, with its own line breaks.
  if (block.type === "text")
    return block.text.startsWith("```") && block.text.length < MAX_OUTPUT ? (
      <Markdown text={block.text} />
    ) : (
      <Output value={block.text} />
    );
  return <Attachment block={block} />;
}

/** Text or JSON from a tool. Of a long one, the end is shown until the user asks for all. */
export function Output({ value, whole: uncut = false }: { value: unknown; whole?: boolean }) {
  const [whole, showWhole] = useState(uncut);
  const text = formatToolValue(value);
  const cut = !useContext(SearchMatch) && !whole && text.length > MAX_OUTPUT;
  // eslint-disable-next-line no-control-regex -- a terminal's colour codes
  const shown = (cut ? text.slice(-MAX_OUTPUT) : text).replace(/\x1b\[[\d;?]*[a-z]/gi, "");
  return (
    <>
      {cut && (
        <button type="button" class="link" onClick={() => showWhole(true)}>
          Show the start too
        </button>
      )}
      <pre class="output" tabIndex={0}>
        {shown}
      </pre>
    </>
  );
}

/** With `prose`, text is what a model wrote, such as a plan, and not a program's output. */
export function CallContents({
  entryId,
  content,
  prose,
}: {
  entryId: string;
  content: CallContent[];
  prose?: boolean;
}) {
  return (
    <>
      {content.map((item, at) => {
        if (item.type === "diff")
          return <DiffPreview key={at} diff={item} onOpen={() => dispatch("openDiff", { entryId, at })} />;
        if (prose && item.content?.type === "text") return <Markdown key={at} text={item.content.text} />;
        return item.type === "content" && <Media key={at} block={item.content} />;
      })}
    </>
  );
}

const LINE_KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "gap" };

function DiffPreview({ diff, onOpen }: { diff: DiffContent; onOpen: () => void }) {
  const lines = useMemo(() => {
    const patch = structuredPatch("", "", diff.oldText ?? "", diff.newText, "", "", {
      context: 2,
      maxEditLength: MAX_DIFF_EDITS,
    });
    return patch?.hunks.flatMap((hunk, at) => [
      ...(at ? ["@"] : []),
      ...hunk.lines.filter((line) => !line.startsWith("\\")),
    ]);
  }, [diff.oldText, diff.newText]);
  const total = (mark: string) => lines?.filter((line) => line.startsWith(mark)).length;
  return (
    <div class="diff">
      <button type="button" class="diff-bar" title={`Open ${diff.path} in the diff editor`} onClick={onOpen}>
        <span class="clip">{baseName(diff.path)}</span>
        {lines && <span class="plus">+{total("+")}</span>}
        {lines && <span class="minus">−{total("-")}</span>}
        <Icon name="diff-single" label="Open in the diff editor" />
      </button>
      {lines && (
        <pre tabIndex={0}>
          {lines.slice(0, MAX_DIFF_LINES).map((line, at) => (
            <div key={at} class={LINE_KINDS[line.charAt(0)]}>
              {line === "@" ? "⋯" : `${line.charAt(0)} ${line.slice(1)}`}
            </div>
          ))}
        </pre>
      )}
      {(!lines || lines.length > MAX_DIFF_LINES) && (
        <button type="button" class="link" onClick={onOpen}>
          There is more: open the whole diff
        </button>
      )}
    </div>
  );
}
