import { useLayoutEffect, useReducer } from "preact/hooks";
import { fold } from "../shared/fold";
import type { Actions, Aside, FileHit, Surroundings, ToView } from "../shared/messages";
import type { ThreadState } from "../shared/protocol";

declare function acquireVsCodeApi(): { postMessage(message: unknown): void };

export interface Model {
  surroundings?: Surroundings;
  visit: number;
  aside: Aside;
  state?: ThreadState;
  /** What the extension last put in the composer. Each request is a new object, so that the same one counts twice. */
  text: { value: string };
  files?: { query: string; files: FileHit[] };
  reveal?: { id: string };
  focus?: object;
}

const api = acquireVsCodeApi();
let model: Model = { visit: 0, aside: { blank: true, attachments: [], outgoing: [] }, text: { value: "" } };

/** What the user does is meant for what they see, which can be a frame behind the model. */
let drawnVisit = 0;

export function act<Name extends keyof Actions>(name: Name, details: Actions[Name]): void {
  api.postMessage({ name, details, visit: drawnVisit });
}

export const reveal = (id: string): void => window.postMessage({ type: "reveal", id } satisfies ToView);

function reduce(old: Model, message: ToView): Model {
  switch (message.type) {
    case "surroundings":
      return { ...old, surroundings: message.surroundings };
    case "open": {
      const { visit, aside, state, text } = message;
      return { surroundings: old.surroundings, visit, aside, state, text: { value: text } };
    }
    case "step":
      return { ...old, state: fold(old.state, message.step) };
    case "aside":
      return { ...old, aside: { ...old.aside, ...message.aside } };
    case "text":
      return { ...old, text: { value: message.text } };
    case "files":
      return { ...old, files: message };
    case "reveal":
      return { ...old, reveal: message };
    case "focus":
      return { ...old, focus: message };
    default:
      return old;
  }
}

/** The model, drawn at most once a frame however fast the messages come. */
export function useModel(): Model {
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  useLayoutEffect(() => {
    let frame = 0;
    window.addEventListener("message", ({ data }: MessageEvent<ToView>) => {
      model = reduce(model, data);
      frame ||= requestAnimationFrame(() => {
        frame = 0;
        redraw(undefined);
      });
    });
    act("ready", {});
  }, []);
  drawnVisit = model.visit;
  return model;
}
