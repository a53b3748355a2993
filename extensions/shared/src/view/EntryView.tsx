import { baseName, count, isEmpty } from "../format";
import type { Entry, Plan, ToolCall } from "../protocol";
import { Approval } from "./Approval";
import { QuestionForm } from "./InputRequests";
import { CallContents, Media, Output } from "./Content";
import { Markdown } from "./Markdown";
import { Disclosure, Icon, HostMessage } from "./controls";
import { SteerPrompt } from "./Prompt";
import type { EntryRow } from "./rows";
import { dispatch } from "./store";
import { Whole } from "./Whole";

const KIND_ICONS: Record<string, string> = {
  read: "eye",
  edit: "edit",
  delete: "trash",
  move: "arrow-right",
  search: "search",
  execute: "terminal",
  think: "lightbulb",
  fetch: "globe",
  switch_mode: "arrow-swap",
};
const STATUS_ICONS = {
  pending: "circle-large",
  running: "loading",
  completed: "check",
  failed: "error",
  cancelled: "circle-slash",
};
const STEP_ICONS: Record<string, string> = { completed: "pass-filled", in_progress: "record" };

const NOTICE_ICONS: Record<string, string> = { compacted: "fold" };

export function EntryView({ entry, live, awaitingApproval, call, nested }: EntryRow) {
  switch (entry.kind) {
    case "message":
      return <Markdown text={entry.text} />;
    case "subagentMessage":
      return (
        <div class="subagent-text">
          <Markdown text={entry.text} />
        </div>
      );
    case "steer":
      return <SteerPrompt steer={entry} />;
    case "thought": {
      const summary = (
        <>
          <Icon name="lightbulb" />
          <span class="clip">{live ? "Thinking…" : "Thought"}</span>
        </>
      );
      return <Disclosure kind="thought" summary={summary} open={live} body={() => <Markdown text={entry.text} />} />;
    }
    case "media":
      return (
        <Whole item={entry}>
          <Media block={entry.content} />
        </Whole>
      );
    case "toolCall":
      return entry.subagent || nested?.length ? (
        <Subagent call={entry} nested={nested ?? []} />
      ) : (
        <Call call={entry} awaitingApproval={awaitingApproval} />
      );
    case "permission":
      return <Approval entry={entry} call={call} />;
    case "question":
      return <QuestionForm entry={entry} />;
    case "plan":
      return <PlanView plan={entry} />;
    case "notice":
      return (
        <p class="notice">
          <Icon name={NOTICE_ICONS[entry.code] ?? "info"} label="Notice" />
          <HostMessage text={entry.text} />
        </p>
      );
    default:
      return null;
  }
}

const CallState = ({ call: { status } }: { call: ToolCall }) => (
  <span class="state">
    <Icon name={STATUS_ICONS[status]} label={status} />
  </span>
);

/** The entries below `parentId`, at any depth. A parent always comes before its children. */
function descendants(entries: Entry[], parentId: string): Entry[] {
  const ids = new Set<string | undefined>([parentId]);
  return entries.filter((entry) => ids.has(entry.parentId) && ids.add(entry.id));
}

/** A subagent's work, which is open while it runs. */
function Subagent({ call, nested }: { call: ToolCall; nested: Entry[] }) {
  const children = nested.filter(({ parentId }) => parentId === call.id);
  const calls = nested.filter(({ kind }) => kind === "toolCall").length;
  const body = () => (
    <>
      {(!isEmpty(call.input) || call.content.length > 0) && (
        <Call call={{ ...call, title: "Task" }} awaitingApproval={false} />
      )}
      {children.map((entry) => (
        <EntryView
          key={entry.id}
          entry={entry}
          live={false}
          awaitingApproval={false}
          nested={descendants(nested, entry.id)}
        />
      ))}
    </>
  );
  const summary = (
    <>
      <Icon name="hubot" label="Subagent" />
      <span class="clip" title={call.title}>
        {call.title}
      </span>
      {calls > 0 && <span class="tally">{count(calls, "call")}</span>}
    </>
  );
  return (
    <Disclosure
      kind={`call subagent ${call.status}`}
      open={call.status === "running" || call.status === "pending"}
      summary={summary}
      beside={<CallState call={call} />}
      body={body}
    />
  );
}

function Call({ call, awaitingApproval }: { call: ToolCall; awaitingApproval: boolean }) {
  const hasDiff = call.content.some(({ type }) => type === "diff");
  const input = !hasDiff && !isEmpty(call.input);
  const output = !call.content.length && !isEmpty(call.output);
  const body = () => (
    <Whole item={call}>
      {call.locations.length > 1 && (
        <div class="chips">
          {call.locations.map((location, at) => (
            <LocationLink key={at} {...location} />
          ))}
        </div>
      )}
      {input && <Output value={call.input} />}
      <CallContents entryId={call.id} content={call.content} prose={call.subagent || call.toolKind === "switch_mode"} />
      {output && <Output value={call.output} />}
    </Whole>
  );
  const [only] = call.locations.length === 1 ? call.locations : [];
  return (
    <Disclosure
      kind={`call ${call.status}`}
      open={(hasDiff && !awaitingApproval) || call.status === "failed"}
      body={input || output || call.content.length || call.locations.length > 1 ? body : undefined}
      summary={
        <>
          <Icon name={KIND_ICONS[call.toolKind] ?? "tools"} />
          <span class="clip" title={call.title}>
            {call.title}
          </span>
        </>
      }
      beside={
        <>
          {only && <LocationLink {...only} />}
          <CallState call={call} />
        </>
      }
    />
  );
}

function LocationLink({ path, line }: ToolCall["locations"][number]) {
  return (
    <button
      type="button"
      class="link place clip"
      title={`Open ${path}`}
      onClick={() => dispatch("openFile", { target: path, line: line ?? undefined })}
    >
      {baseName(path)}
      {line ? `:${line}` : ""}
    </button>
  );
}

export function PlanView({ plan: { items } }: { plan: Plan }) {
  const current = items.find(({ status }) => status === "in_progress");
  const done = items.filter(({ status }) => status === "completed").length;
  const body = () => (
    <ol>
      {items.map(({ content, status = "pending" }, at) => (
        <li key={at} class={status}>
          <Icon name={STEP_ICONS[status] ?? "circle-large"} label={status.replace("_", " ")} />
          <span>{content}</span>
        </li>
      ))}
    </ol>
  );
  const summary = (
    <>
      <Icon name="checklist" />
      <span>Plan</span>
      <span class="muted clip">
        {done} of {items.length} done{current && ` · ${current.content}`}
      </span>
    </>
  );
  return <Disclosure kind="plan" summary={summary} body={body} />;
}
