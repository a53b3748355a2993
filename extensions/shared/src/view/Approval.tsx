import { Fragment } from "preact";
import { useState } from "preact/hooks";
import { isEmpty } from "../format";
import type { Actions } from "../messages";
import type { Permission, PermissionOption, ToolCall } from "../protocol";
import { CallContents, Output } from "./Content";
import { focusComposer, Icon, isTouch, Outcome } from "./controls";
import { Markdown } from "./Markdown";
import { dispatch } from "./store";

export function Approval({ entry, call }: { entry: Permission; call?: ToolCall }) {
  return entry.status === "pending" ? <OpenApproval entry={entry} call={call} /> : <ClosedApproval entry={entry} />;
}

function ClosedApproval({
  entry: { title, options, optionId, reason, rulesSaved, commandRules },
}: {
  entry: Permission;
}) {
  const kind = options.find((option) => option.optionId === optionId)?.kind;
  const good = kind?.startsWith("allow") ?? false;
  const note = rulesSaved ? `Saved as a rule: ${commandRules?.join(", ")}` : reason;
  return (
    <>
      <Outcome good={good} word={!kind ? "Not answered" : good ? "Allowed" : "Rejected"} subject={title} />
      {note && <p class="outcome-note">{note}</p>}
    </>
  );
}

function OpenApproval({ entry, call }: { entry: Permission; call?: ToolCall }) {
  const { id: entryId, title, options, commandRules } = entry;
  const [reason, setReason] = useState("");
  const allowOnce = options.find(({ kind }) => kind === "allow_once");
  const rejectOnce = options.find(({ kind }) => kind === "reject_once");

  function choose({ optionId, kind }: PermissionOption, more: Partial<Actions["approve"]> = {}): void {
    const given = kind?.startsWith("reject") && reason.trim();
    dispatch("approve", { entryId, optionId, reason: given || undefined, ...more });
    focusComposer();
  }

  return (
    <section class="ask" tabIndex={-1} aria-label={`Approval: ${title}`}>
      <h3>
        <Icon name="shield" />
        The agent asks for permission
      </h3>
      <p class="subject">{title}</p>
      <Subject entry={entry} call={call} />
      <div class="buttons">
        {options.map((option) => (
          <Fragment key={option.optionId}>
            <button type="button" class={option === allowOnce ? "primary" : "secondary"} onClick={() => choose(option)}>
              {option.name}
            </button>
            {option === allowOnce && !!commandRules?.length && (
              <button
                type="button"
                class="secondary"
                title="Saves the rule in config.toml, for every thread"
                onClick={() => choose(option, { saveRules: true })}
              >
                Always allow: {commandRules.join(", ")}
              </button>
            )}
          </Fragment>
        ))}
      </div>
      {rejectOnce && (
        <div class="field">
          <input
            type="text"
            aria-label="Reason for refusing"
            placeholder={`Or say what to do instead${isTouch() ? "" : ", and press Enter"}`}
            enterKeyHint="send"
            value={reason}
            onInput={(event) => setReason(event.currentTarget.value)}
            onKeyDown={(event) => {
              if (event.key !== "Enter" || event.isComposing || !reason.trim()) return;
              event.preventDefault();
              choose(rejectOnce);
            }}
          />
        </div>
      )}
    </section>
  );
}

/** What is to be approved: a plan, a diff, or the call's input. */
function Subject({ entry: { id, content }, call }: { entry: Permission; call?: ToolCall }) {
  const isPlan = call?.toolKind === "switch_mode";
  const plan = isPlan && (call.input as { plan?: unknown } | undefined)?.plan;
  if (typeof plan === "string" && plan) return <Markdown text={plan} />;
  return (
    <>
      {!isEmpty(call?.input) && !content.some(({ type }) => type === "diff") && <Output value={call?.input} whole />}
      <CallContents entryId={id} content={content} prose={isPlan} />
    </>
  );
}
