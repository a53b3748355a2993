import { useState } from "preact/hooks";
import { messageOf } from "../format";
import { linkKind } from "../links";
import type { FieldSchema, Permission, Question, QuestionAction } from "../protocol";
import { beyond, callTitle } from "./calls";
import { CallContents, Output } from "./Content";
import { choicesOf, readForm } from "./form";
import { focusComposer, Icon } from "./controls";
import { dispatch } from "./store";

const OUTCOMES = { accept: "Answered", decline: "Declined", cancel: "Dismissed" };
const INPUT_TYPES: Record<string, string> = {
  number: "number",
  integer: "number",
  email: "email",
  uri: "url",
  date: "date",
  "date-time": "datetime-local",
};

function Outcome({ good, word, subject }: { good: boolean; word: string; subject: string }) {
  return (
    <p class="outcome" title={`${word}: ${subject}`}>
      <Icon name={good ? "pass" : "circle-slash"} />
      <span class="clip">
        {word}: {subject}
      </span>
    </p>
  );
}

export function Approval({ entry, input }: { entry: Permission; input: unknown }) {
  const title = callTitle(entry.title);
  if (entry.status !== "pending") {
    const kind = entry.options.find(({ optionId }) => optionId === entry.optionId)?.kind;
    const good = kind?.startsWith("allow") ?? false;
    return <Outcome good={good} word={!kind ? "Not answered" : good ? "Allowed" : "Rejected"} subject={title} />;
  }
  const showInput = input !== undefined && !entry.content.some(({ type }) => type === "diff");
  const choose = (optionId: string) => {
    dispatch("approve", { entryId: entry.id, optionId });
    focusComposer();
  };
  return (
    <section class="ask" tabIndex={-1} aria-label={`Approval: ${title}`}>
      <h3>
        <Icon name="shield" />
        The agent asks for permission
      </h3>
      <p class="subject">{title}</p>
      {showInput && <Output value={input} whole />}
      <CallContents entryId={entry.id} content={showInput ? beyond(input, entry.content) : entry.content} />
      <div class="buttons">
        {entry.options.map(({ optionId, name, kind }) => (
          <button
            key={optionId}
            type="button"
            class={kind === "allow_once" ? "primary" : "secondary"}
            onClick={() => choose(optionId)}
          >
            {name}
          </button>
        ))}
      </div>
    </section>
  );
}

export function QuestionForm({ entry }: { entry: Question }) {
  const [problem, setProblem] = useState<string>();
  if (entry.status !== "pending") {
    return (
      <Outcome
        good={entry.action === "accept"}
        word={entry.action ? OUTCOMES[entry.action] : "Not answered"}
        subject={entry.message}
      />
    );
  }
  const fields = entry.requestedSchema?.properties ?? {};
  const required = entry.requestedSchema?.required ?? [];
  const answer = (action: QuestionAction, content?: Record<string, unknown>) => {
    dispatch("answer", { entryId: entry.id, action, content });
    focusComposer();
  };
  const submit = (form: HTMLFormElement) => {
    try {
      answer("accept", entry.mode === "form" ? readForm(fields, required, new FormData(form)) : undefined);
    } catch (error) {
      setProblem(messageOf(error));
    }
  };
  return (
    <form
      class="ask"
      tabIndex={-1}
      aria-label={`Question: ${entry.message}`}
      onSubmit={(event) => {
        event.preventDefault();
        submit(event.currentTarget);
      }}
    >
      <h3>
        <Icon name="question" />
        The agent asks
      </h3>
      <p class="subject">{entry.message}</p>
      {entry.url && (
        <p class="subject">{linkKind(entry.url) === "web" ? <a href={entry.url}>{entry.url}</a> : entry.url}</p>
      )}
      {Object.entries(fields).map(([name, field]) => (
        <Field key={name} name={name} field={field} required={required.includes(name)} />
      ))}
      {problem && (
        <p class="problem" role="alert">
          {problem}
        </p>
      )}
      <div class="buttons">
        <button type="submit" class="primary">
          {entry.mode === "url" ? "Continue" : "Submit"}
        </button>
        <button type="button" class="secondary" onClick={() => answer("decline")}>
          Decline
        </button>
      </div>
    </form>
  );
}

function Field({ name, field, required }: { name: string; field: FieldSchema; required: boolean }) {
  const label = field.title ?? name;
  const help = field.description && <small>{field.description}</small>;
  const many = field.type === "array";
  const choices = choicesOf(many ? field.items : field);
  if (field.type === "boolean") {
    return (
      <label class="choice">
        <input type="checkbox" name={name} defaultChecked={field.default === true} />
        <span>
          {label}
          {help}
        </span>
      </label>
    );
  }
  if (choices.length) {
    return (
      <fieldset>
        <legend>
          {label}
          {help}
        </legend>
        {choices.map(({ const: value, title, description }) => {
          const shared = { name, value, defaultChecked: [field.default].flat().includes(value) };
          return (
            <label key={value} class="choice">
              {many ? <input type="checkbox" {...shared} /> : <input type="radio" required={required} {...shared} />}
              <span>
                {title}
                {description && <small>{description}</small>}
              </span>
            </label>
          );
        })}
      </fieldset>
    );
  }
  return (
    <label class="field">
      <span>
        {label}
        {help}
      </span>
      <input
        type={(INPUT_TYPES[field.format ?? field.type] ?? "text") as "text"}
        name={name}
        required={required}
        defaultValue={field.default?.toString()}
        step={field.type === "number" ? "any" : undefined}
        min={field.minimum ?? undefined}
        max={field.maximum ?? undefined}
        minLength={field.minLength ?? undefined}
        maxLength={field.maxLength ?? undefined}
      />
    </label>
  );
}
