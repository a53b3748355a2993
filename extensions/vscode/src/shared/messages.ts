/** What the extension and its webview say to each other. */

import type { Step } from "./fold";
import type { Agent, Block, QuestionAction, Thread, ThreadState } from "./protocol";

export interface LinkStatus {
  state: "connecting" | "ready" | "down" | "missing";
  reason?: string;
}

export interface Draft {
  text: string;
  attachments: Block[];
}

/** A prompt that the host has not stored yet. `error` is set if the host refused it. */
export interface Outgoing {
  threadId: string;
  turnId: string;
  prompt: Block[];
  interrupt: boolean;
  error?: string;
}

/** What the view shows around the conversation. */
export interface Surroundings {
  link: LinkStatus;
  clientId: string;
  hasFolder: boolean;
  agents: Agent[];
  recent: Thread[];
  /** The label of the text that is selected in the editor. */
  selection?: string;
}

/** What can change about a conversation apart from its thread's state. */
export interface Aside {
  /** Whether the visit began with no thread. */
  blank: boolean;
  agent?: string;
  attachments: Block[];
  outgoing: Outgoing[];
  error?: string;
}

export interface FileHit {
  path: string;
  uri: string;
}

export type ToView =
  | { type: "surroundings"; surroundings: Surroundings }
  | { type: "open"; visit: number; text: string; aside: Aside; state?: ThreadState }
  | { type: "step"; step: Step }
  | { type: "aside"; aside: Partial<Aside> }
  | { type: "text"; text: string }
  | { type: "files"; query: string; files: FileHit[] }
  | { type: "reveal"; id: string }
  | { type: "focus" };

/** The only commands that the webview may run. */
export const VIEW_COMMANDS = {
  install: ["threadhost.install"],
  reconnect: ["threadhost.reconnect"],
  showLog: ["threadhost.showLog"],
  search: ["threadhost.openThread"],
  handOver: ["threadhost.handOver"],
  checkAgent: ["threadhost.checkAgent"],
  settings: ["workbench.action.openSettings", "threadhost.command"],
  openFolder: ["vscode.openFolder"],
} as const;

/** What the user can do in the view, with the details of each. */
export interface Actions {
  ready: object;
  command: { name: keyof typeof VIEW_COMMANDS };
  openThread: { threadId: string };
  type: { text: string };
  attach: { block: Block };
  attachSelection: object;
  detach: { at: number };
  findFiles: { query: string };
  send: { text: string; interrupt: boolean };
  resend: { turnId: string };
  takeBack: { turnId: string };
  retry: { turnId: string };
  cancel: { turnId: string };
  tryDemo: object;
  chooseAgent: { agent: string };
  configure: { mode?: string; options?: Record<string, string | boolean> };
  approve: { entryId: string; optionId: string };
  answer: { entryId: string; action: QuestionAction; content?: Record<string, unknown> };
  loadOlder: object;
  openFile: { target: string; line?: number };
  openDiff: { entryId: string; at: number };
  copy: { text: string };
  login: { turnId: string };
  review: { turnId: string };
  revert: { turnId: string };
  fork: { turnId: string };
  editPrompt: { turnId: string; text: string };
}

/** `visit` names the conversation that the user saw, which may have been left while the message was on its way. */
export interface FromView<Name extends keyof Actions = keyof Actions> {
  name: Name;
  details: Actions[Name];
  visit: number;
}
