import { baseName } from "../format";
import type { Entry, Plan, ToolCall } from "../protocol";
import { Approval, QuestionForm } from "./InputRequests";

import { CallContents, Media, Output } from "./Content";
import { Markdown } from "./Markdown";
import { Disclosure, Icon, HostMessage } from "./controls";
import { dispatch } from "./store";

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

export function EntryView({
  entry,
  live,
  awaitingApproval,
  input,
}: {
  entry: Entry;
  live: boolean;
  awaitingApproval: boolean;
  input?: unknown;
}) {
  switch (entry.kind) {
    case "message":
      return <Markdown text={entry.text} />;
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
      return <Media block={entry.content} />;
    case "toolCall":
      return <Call call={entry} awaitingApproval={awaitingApproval} />;
    case "permission":
      return <Approval entry={entry} input={isEmpty(input) ? undefined : input} />;
    case "question":
      return <QuestionForm entry={entry} />;
    case "plan":
      return <PlanView plan={entry} />;
    case "notice":
      return (
        <p class="notice">
          <Icon name="info" label="Notice" />
          <HostMessage text={entry.text} />
        </p>
      );
    default:
      return null;
  }
}

const isEmpty = (value: unknown) =>
  value === undefined || value === null || value === "" || (typeof value === "object" && !Object.keys(value).length);

function Call({ call, awaitingApproval }: { call: ToolCall; awaitingApproval: boolean }) {
  const hasDiff = call.content.some(({ type }) => type === "diff");
  const input = !hasDiff && !isEmpty(call.input);
  const output = !call.content.length && !isEmpty(call.output);
  const body = () => (
    <>
      {call.locations.length > 1 && (
        <div class="chips">
          {call.locations.map((location, at) => (
            <LocationLink key={at} {...location} />
          ))}
        </div>
      )}
      {input && <Output value={call.input} />}
      <CallContents entryId={call.id} content={call.content} />
      {output && <Output value={call.output} />}
    </>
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
          <span class="state">
            <Icon name={STATUS_ICONS[call.status]} label={call.status} />
          </span>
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
