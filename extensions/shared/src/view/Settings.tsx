import { useState } from "preact/hooks";
import type { AgentInfo, ConfigOption, Thread } from "../protocol";
import { Picker } from "./Menu";
import { Icon, IconButton } from "./controls";
import { dispatch } from "./store";

interface Props {
  thread?: Thread;
  agent?: string;
  agents: AgentInfo[];
  started: boolean;
}

const isMain = ({ category }: ConfigOption) => category === "mode" || category === "model";

/** The pickers under the composer: agent, mode, model and whatever else the agent offers. */
export function Settings({ thread, agent, agents, started }: Props) {
  const modes = thread?.options.some(({ category }) => category === "mode") ? [] : (thread?.modes ?? []);
  const [expanded, setExpanded] = useState(false);
  const options = thread?.options ?? [];
  const extras = options.filter((option) => !isMain(option));
  const foldable = extras.length > 1;
  const choices = agents.map(({ name, available, reason }) => ({
    value: name,
    name,
    description: available ? undefined : (reason ?? "Not available"),
  }));
  return (
    <div class="settings">
      {started ? (
        <button
          type="button"
          class="picker"
          title="Hand over to another agent"
          aria-label={`Agent: ${thread?.agent}. Hand over`}
          onClick={() => dispatch("command", { name: "handOver" })}
        >
          <span class="clip">{thread?.agent}</span>
          <Icon name="arrow-swap" />
        </button>
      ) : (
        <Picker
          label="Agent"
          value={thread?.agent ?? agent ?? agents.find((one) => one.default)?.name}
          choices={choices}
          onChoose={(name) => dispatch("chooseAgent", { agent: name })}
        />
      )}
      {modes.length > 1 && (
        <Picker
          label="Mode"
          value={thread?.mode}
          choices={modes.map((mode) => ({ ...mode, value: mode.id }))}
          onChoose={(mode) => dispatch("configure", { mode })}
        />
      )}
      {options.filter(isMain).map((option) => (
        <Option key={option.id} option={option} />
      ))}
      {foldable && (
        <IconButton
          icon={expanded ? "chevron-left" : "settings"}
          label={`${expanded ? "Hide" : "Show"} ${extras.map(({ name }) => name).join(", ")}`}
          onClick={() => setExpanded(!expanded)}
        />
      )}
      {(expanded || !foldable) && extras.map((option) => <Option key={option.id} option={option} />)}
    </div>
  );
}

function Option({ option }: { option: ConfigOption }) {
  const { id, name, type, currentValue, options = [] } = option;
  const flag = type === "boolean";
  if (!flag && type !== "select") return null;
  const choices = flag
    ? [
        { value: "true", name: `${name}: on` },
        { value: "false", name: `${name}: off` },
      ]
    : options.flatMap((choice) => ("options" in choice ? choice.options : [choice]));
  const choose = (value: string) => dispatch("configure", { options: { [id]: flag ? value === "true" : value } });
  // A mode or a model speaks for itself. An effort of "Default" does not.
  const labelled = !flag && !isMain(option);
  return <Picker label={name} labelled={labelled} value={String(currentValue)} choices={choices} onChoose={choose} />;
}
