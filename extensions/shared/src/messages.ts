/** The messages between the controller and the conversation view. */

import type { Step } from "./fold";
import type { AgentInfo, Block, Params, Result, Thread, ThreadState } from "./protocol";

export interface ConnectionStatus {
  state: "connecting" | "ready" | "down" | "missing";
  reason?: string;
}

export interface Draft {
  text: string;
  attachments: Block[];
}

/** What a prompt does if a turn is running: it joins that turn, waits behind it, or ends it. */
export type Delivery = "steer" | "queue" | "interrupt";

/** A prompt that the host has not stored yet. `error` is set if the host refused it. */
export interface OutgoingPrompt {
  threadId: string;
  turnId: string;
  prompt: Block[];
  interrupt: boolean;
  /** The id of the running turn that it is meant to join. */
  steers?: string;
  error?: string;
}

/** The state that the view shows whichever conversation is open. */
export interface ViewContext {
  connection: ConnectionStatus;
  clientId: string;
  /** Whether the view has an editor around it, with its files and its log. */
  inEditor: boolean;
  hasFolder: boolean;
  agents: AgentInfo[];
  recent: Thread[];
  /** How many threads have lost their folder. Known only while this workspace has none of its own. */
  stranded: number;
  /** How many comments wait to be sent to the open thread. */
  draftComments: number;
  /** Of the open thread. */
  worktree?: Result<"worktree/status">;
  /** The label of the text that is selected in the editor. */
  selection?: string;
}

/** A conversation's state that the host does not hold: its attachments, unsent prompts and chosen agent. */
export interface DraftState {
  /** Whether the conversation was opened with no thread. */
  blank: boolean;
  agent?: string;
  attachments: Block[];
  outgoing: OutgoingPrompt[];
  /** The turn that the host made of the last prompt that could not join a running one. */
  queuedInstead?: string;
  error?: string;
}

/** A request to scroll to an entry or a turn, and to mark `query` in it. */
export interface Reveal {
  id: string;
  query?: string;
  /** Which of the matches in it to go to, from 0. */
  occurrence?: number;
}

/** The host's objections to the answer to a question, by field name. */
export interface FormErrors {
  entryId: string;
  errors: Record<string, string>;
}

export interface FileHit {
  path: string;
  uri: string;
}

export type ControllerMessage =
  | { type: "context"; context: ViewContext }
  | { type: "open"; viewId: number; text: string; draftState: DraftState; state?: ThreadState }
  | { type: "step"; step: Step }
  | { type: "draftState"; draftState: Partial<DraftState> }
  | { type: "text"; text: string }
  | { type: "files"; query: string; files: FileHit[] }
  | ({ type: "reveal" } & Reveal)
  | ({ type: "formErrors" } & FormErrors)
  | { type: "focus" };

/** The only commands that the webview may run. */
export const VIEW_COMMANDS = {
  install: ["threadhost.install"],
  reconnect: ["threadhost.reconnect"],
  showLog: ["threadhost.showLog"],
  search: ["threadhost.openThread"],
  handOver: ["threadhost.handOver"],
  continueMoved: ["threadhost.continueMoved"],
  newWorktreeThread: ["threadhost.newWorktreeThread"],
  reviewWorktree: ["threadhost.reviewWorktree"],
  land: ["threadhost.land"],
  fixWorktree: ["threadhost.fixWorktree"],
  worktreeActions: ["threadhost.worktreeActions"],
  checkAgent: ["threadhost.checkAgent"],
  settings: ["workbench.action.openSettings", "threadhost.command"],
  openFolder: ["vscode.openFolder"],
} as const;

/** The user's actions in the view, each with its parameters. */
export interface Actions {
  ready: object;
  command: { name: keyof typeof VIEW_COMMANDS };
  openThread: { threadId: string };
  type: { text: string };
  attach: { block: Block };
  attachSelection: object;
  detach: { at: number };
  findFiles: { query: string };
  send: { text: string; delivery: Delivery };
  resend: { turnId: string };
  editUnsent: { turnId: string };
  retry: { turnId: string };
  cancel: { turnId: string };
  stop: object;
  stopJob: { jobId: string };
  goOn: { at?: number };
  tryDemo: object;
  chooseAgent: { agent: string };
  configure: { mode?: string; options?: Record<string, string | boolean> };
  approve: Omit<Params<"permission/respond">, "threadId">;
  answer: Omit<Params<"question/respond">, "threadId">;
  loadOlder: object;
  loadWhole: { id: string };
  openFile: { target: string; line?: number };
  openDiff: { entryId: string; at: number };
  copy: { text: string };
  login: { turnId: string };
  review: { turnId: string };
  revert: { turnId: string };
  fork: { turnId: string };
  continueHere: object;
  setUp: { skip: boolean };
  sendComments: object;
  editPrompt: { turnId: string; text: string };
}

/** An action from the view. `viewId` names the conversation that the user saw, which may have been left since. */
export interface ViewMessage<Name extends keyof Actions = keyof Actions> {
  name: Name;
  details: Actions[Name];
  viewId: number;
}
