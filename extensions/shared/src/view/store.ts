import { useLayoutEffect, useReducer } from "preact/hooks";
import { fold } from "../fold";
import type {
  Actions,
  DraftState,
  FileHit,
  ViewContext,
  ControllerMessage,
  FormErrors,
  Reveal,
  ViewMessage,
} from "../messages";
import type { ThreadState } from "../protocol";

/** The view's channel to its controller. */
export interface Transport {
  post(message: ViewMessage): void;
  listen(receive: (message: ControllerMessage) => void): void;
}

export interface Model {
  context?: ViewContext;
  viewId: number;
  draftState: DraftState;
  state?: ThreadState;
  /** What the controller last put in the composer. Each request is a new object, so that the same one counts twice. */
  text: { value: string };
  files?: { query: string; files: FileHit[] };
  reveal?: Reveal;
  focus?: object;
  formErrors?: FormErrors;
}

let transport: Transport;
let onChange: (() => void) | undefined;
let model: Model = { viewId: 0, draftState: { blank: true, attachments: [], outgoing: [] }, text: { value: "" } };

/** What the user does is meant for what they see, which can be a frame behind the model. */
let renderedViewId = 0;

export function dispatch<Name extends keyof Actions>(name: Name, details: Actions[Name]): void {
  transport.post({ name, details, viewId: renderedViewId });
}

export function connect(to: Transport): void {
  transport = to;
  transport.listen(receive);
}

function receive(message: ControllerMessage): void {
  model = reduce(model, message);
  onChange?.();
}

export const reveal = (target: Reveal): void => receive({ type: "reveal", ...target });

function reduce(old: Model, message: ControllerMessage): Model {
  switch (message.type) {
    case "context":
      return { ...old, context: message.context };
    case "open": {
      const { viewId, draftState, state, text } = message;
      return { context: old.context, viewId, draftState, state, text: { value: text } };
    }
    case "step":
      return { ...old, state: fold(old.state, message.step) };
    case "draftState":
      return { ...old, draftState: { ...old.draftState, ...message.draftState } };
    case "text":
      return { ...old, text: { value: message.text } };
    case "files":
      return { ...old, files: message };
    case "reveal":
      return { ...old, reveal: message };
    case "formErrors":
      return { ...old, formErrors: message };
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
    onChange = () => {
      frame ||= requestAnimationFrame(() => {
        frame = 0;
        redraw(undefined);
      });
    };
    dispatch("ready", {});
  }, []);
  renderedViewId = model.viewId;
  return model;
}
