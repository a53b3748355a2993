import { createContext, Fragment } from "preact";
import { useContext } from "preact/hooks";
import { formatToolValue } from "../format";
import { linkKind } from "../links";
import type { FormErrors } from "../messages";
import type { FormField, Question } from "../protocol";
import { readForm } from "./form";
import { Icon, Outcome } from "./controls";
import { dispatch } from "./store";

const OUTCOMES = { accept: "Answered", decline: "Declined", cancel: "Dismissed" };
const INPUT_TYPES: Record<string, string> = {
  email: "email",
  uri: "url",
  date: "date",
  "date-time": "datetime-local",
};

export const FormErrorsContext = createContext<FormErrors | undefined>(undefined);

export function QuestionForm({ entry }: { entry: Question }) {
  const checked = useContext(FormErrorsContext);
  if (entry.status !== "pending") {
    return (
      <Outcome
        good={entry.action === "accept"}
        word={entry.action ? OUTCOMES[entry.action] : "Not answered"}
        subject={entry.message}
      />
    );
  }
  const { id: entryId, fields = [] } = entry;
  const errors = new Map(Object.entries(checked?.entryId === entryId ? checked.errors : {}));
  const submit = (form: HTMLFormElement) => {
    const content = entry.mode === "form" ? readForm(fields, new FormData(form)) : undefined;
    dispatch("answer", { entryId, action: "accept", content });
  };
  return (
    <form
      noValidate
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
      {fields.map((field) => (
        <Fragment key={field.name}>
          <Field field={field} />
          {errors.has(field.name) && (
            <p class="problem" role="alert">
              {field.label}: {errors.get(field.name)}
            </p>
          )}
        </Fragment>
      ))}
      <div class="buttons">
        <button type="submit" class="primary">
          {entry.mode === "url" ? "Continue" : "Submit"}
        </button>
        <button type="button" class="secondary" onClick={() => dispatch("answer", { entryId, action: "decline" })}>
          Decline
        </button>
      </div>
    </form>
  );
}

function Field({ field }: { field: FormField }) {
  const { name, label, required, choices = [] } = field;
  const help = field.description && <small>{field.description}</small>;
  const many = field.type === "choices";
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
        {choices.map(({ value, label, description }, index) => {
          const shared = { name, value: index, defaultChecked: [field.default].flat().includes(value) };
          return (
            <label key={index} class="choice">
              {many ? <input type="checkbox" {...shared} /> : <input type="radio" required={required} {...shared} />}
              <span>
                {label}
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
        type={(field.secret ? "password" : (INPUT_TYPES[field.format ?? ""] ?? "text")) as "text"}
        name={name}
        required={required}
        defaultValue={field.default === undefined ? undefined : formatToolValue(field.default)}
      />
    </label>
  );
}
