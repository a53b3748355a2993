import { useEffect, useLayoutEffect, useReducer, useState } from "preact/hooks";
import { messageOf } from "@threadhost/shared/format";

interface Emitter<Name> {
  on(name: Name, listener: () => void): unknown;
  off(name: Name, listener: () => void): unknown;
}

/** Draws the component again at each such event. */
export function useEvent<Name extends string>(emitter: Emitter<Name>, name: NoInfer<Name>): number {
  const [count, increase] = useReducer((old: number) => old + 1, 0);
  useLayoutEffect(() => {
    const listener = () => increase(undefined);
    emitter.on(name, listener);
    return () => void emitter.off(name, listener);
  }, [emitter, name]);
  return count;
}

/** What `load` last gave. It runs again when `inputs` change, and an answer to older inputs is dropped. */
export function useLoaded<Value>(load: () => Promise<Value> | undefined, inputs: unknown[]) {
  const [outcome, setOutcome] = useState<{ value?: Value; error?: string }>({});
  useEffect(() => {
    let current = true;
    load()?.then(
      (value) => current && setOutcome({ value }),
      (error: unknown) => current && setOutcome((old) => ({ ...old, error: messageOf(error) })),
    );
    return () => void (current = false);
  }, inputs);
  return outcome;
}
