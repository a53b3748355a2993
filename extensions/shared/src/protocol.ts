/** The parts of docs/protocol.md that this client uses. */

export interface Choice {
  value: string;
  name: string;
  description?: string | null;
}

export interface ConfigOption {
  id: string;
  name: string;
  category?: string | null;
  type: string;
  currentValue: string | boolean;
  options?: (Choice | { name: string; options: Choice[] })[];
}

export interface Thread {
  id: string;
  agent: string;
  cwd: string;
  title: string;
  status: "idle" | "running" | "waiting";
  activity?: "installing" | "starting";
  createdAt: number;
  updatedAt: number;
  lastActivityAt: number;
  mode?: string;
  modes: { id: string; name: string; description?: string | null }[];
  options: ConfigOption[];
  commands: { name: string; description: string; input?: { hint?: string } | null }[];
  usage?: { used: number; size: number; cost?: { amount: number; currency: string } | null };
  forkedFrom?: { threadId: string; turnId?: string };
  worktree?: { path: string; branch: string; repository: string };
}

export type Block =
  | { type: "text"; text: string }
  | { type: "image" | "audio"; data: string; mimeType: string }
  | { type: "resource_link"; uri: string; name: string }
  | { type: "resource"; resource: { uri: string; text?: string } };

export interface TurnError {
  code: string;
  message: string;
  login?: string[];
}

export interface Turn {
  id: string;
  index: number;
  prompt: Block[];
  origin: "editor" | "cli" | "sync" | "transcript";
  clientId?: string;
  clientName?: string;
  status: "queued" | "running" | "completed" | "cancelled" | "failed" | "interrupted";
  startedAt?: number;
  endedAt?: number;
  stopReason?: string;
  error?: TurnError;
  changedFiles?: number;
}

export interface Diff {
  type: "diff";
  path: string;
  oldText?: string | null;
  newText: string;
}
export type CallContent = Diff | { type: "content"; content: Block };
export type InputStatus = "pending" | "answered" | "cancelled";
export type QuestionAction = "accept" | "decline" | "cancel";

interface BaseEntry {
  id: string;
  turnId: string;
  index: number;
}

export interface ToolCall extends BaseEntry {
  kind: "toolCall";
  title: string;
  toolKind: string;
  status: "pending" | "running" | "completed" | "failed" | "cancelled";
  input?: unknown;
  output?: unknown;
  content: CallContent[];
  locations: { path: string; line?: number | null }[];
  editor?: { tool: string };
}

export interface Permission extends BaseEntry {
  kind: "permission";
  title: string;
  toolCallId: string;
  content: CallContent[];
  options: { optionId: string; name: string; kind: string }[];
  status: InputStatus;
  optionId?: string;
}

export interface EnumSchema {
  enum?: string[] | null;
  oneOf?: { const: string; title: string; description?: string | null }[] | null;
  anyOf?: EnumSchema["oneOf"];
}

export interface FieldSchema extends EnumSchema {
  type: string;
  title?: string | null;
  description?: string | null;
  default?: string | number | boolean | string[] | null;
  format?: string | null;
  pattern?: string | null;
  minLength?: number | null;
  maxLength?: number | null;
  minimum?: number | null;
  maximum?: number | null;
  minItems?: number | null;
  maxItems?: number | null;
  items?: EnumSchema;
}

export interface Question extends BaseEntry {
  kind: "question";
  message: string;
  mode: "form" | "url";
  requestedSchema?: { properties?: Record<string, FieldSchema>; required?: string[] | null };
  url?: string;
  status: InputStatus;
  action?: QuestionAction;
}

export interface Plan extends BaseEntry {
  kind: "plan";
  items: { content: string; status: string }[];
}

export type Entry =
  | (BaseEntry & { kind: "message" | "thought"; text: string })
  | (BaseEntry & { kind: "media"; content: Block })
  | (BaseEntry & { kind: "notice"; code: string; text: string })
  | ToolCall
  | Permission
  | Question
  | Plan;

export type ThreadEvent =
  | { type: "thread"; thread: Thread }
  | { type: "turn"; turn: Turn }
  | { type: "entry"; entry: Entry }
  | { type: "append"; entryId: string; text: string };

export interface Batch {
  threadId: string;
  seq: number;
  events: ThreadEvent[];
}
export interface Page {
  turns: Turn[];
  entries: Entry[];
  hasMore: boolean;
}
export interface ThreadState extends Page {
  seq: number;
  thread: Thread;
}
export interface Agent {
  name: string;
  default: boolean;
  available: boolean;
  reason?: string;
}
export interface Match {
  threadId: string;
  turnId?: string;
  entryId?: string;
  snippet: string;
}
export interface Session {
  agent: string;
  sessionId: string;
  cwd: string;
  title: string;
  updatedAt?: number;
  threadId?: string;
}

export interface Hunk {
  id: string;
  header: string;
}
export interface ChangedFile {
  path: string;
  status: "added" | "modified" | "deleted";
  diff: string;
  binary: boolean;
  hunks: Hunk[];
}
export interface Changes {
  root: string;
  files: ChangedFile[];
  revertible: boolean;
  skipped: string[];
  warnings: string[];
}
export interface Reverted {
  reverted: string[];
  conflicts: string[];
  reasons: Record<string, string>;
  revertId?: string;
}

export interface Tool {
  name: string;
  description: string;
  inputSchema: object;
  readOnly: boolean;
}
export interface ToolRun {
  threadId: string;
  callId: string;
  name: string;
  arguments: Record<string, unknown>;
  cwd: string;
}
export interface ToolResult {
  content: Block[];
  isError?: boolean;
}

type InThread<Params = unknown> = { threadId: string } & Params;
type OneThread = { thread: Thread };

/** Each request's params and result, by its name after `threadhost/`. */
export interface Requests {
  "agent/list": [object, { agents: Agent[] }];
  "agent/check": [{ agent: string; cwd?: string }, { login: "ok" | "required" | "unknown"; error?: TurnError }];
  "thread/create": [{ agent?: string; cwd: string; worktree?: boolean }, OneThread];
  "thread/get": [InThread, OneThread];
  "thread/prepare": [InThread, unknown];
  "thread/list": [
    { cwd?: string; query?: string; cursor?: string; limit?: number },
    { threads: Thread[]; nextCursor?: string; matches?: Match[] },
  ];
  "thread/subscribe": [InThread<{ afterSeq?: number }>, ThreadState];
  "thread/unsubscribe": [InThread, unknown];
  "thread/history": [InThread<{ beforeIndex: number; limit?: number }>, Page];
  "thread/configure": [
    InThread<{ title?: string; mode?: string; options?: Record<string, string | boolean> }>,
    OneThread,
  ];
  "thread/delete": [InThread<{ removeWorktree?: boolean }>, { keptWorktree?: string } | null];
  "thread/fork": [InThread<{ turnId?: string; beforeTurnId?: string; agent?: string }>, OneThread];
  "thread/export": [InThread<{ format: "markdown" | "json" }>, { text: string }];
  "thread/changes": [InThread, Changes];
  "turn/start": [InThread<{ turnId: string; prompt: Block[]; interrupt: boolean }>, unknown];
  "turn/cancel": [InThread<{ turnId: string }>, { cancelled: boolean }];
  "turn/changes": [InThread<{ turnId: string }>, Changes];
  "turn/file": [InThread<{ turnId?: string; path: string }>, { before?: string; after?: string }];
  "turn/revert": [InThread<{ turnId: string; paths?: string[]; hunks?: string[]; onward?: boolean }>, Reverted];
  "revert/undo": [InThread<{ revertId?: string }>, Reverted];
  "permission/respond": [InThread<{ entryId: string; optionId: string }>, unknown];
  "question/respond": [
    InThread<{ entryId: string; action: QuestionAction; content?: Record<string, unknown> }>,
    unknown,
  ];
  "tools/set": [{ tools: Tool[] }, unknown];
  "tool/result": [{ callId: string } & ToolResult, unknown];
  "session/list": [{ cwd?: string }, { sessions: Session[]; warnings: string[] }];
  "session/import": [{ agent: string; sessionId: string; cwd: string }, OneThread];
}

export const isPendingInput = (entry: Entry): entry is Permission | Question =>
  (entry.kind === "permission" || entry.kind === "question") && entry.status === "pending";

export const promptText = (prompt: Block[]): string =>
  prompt.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n\n");

export const promptAttachments = (prompt: Block[]): Block[] => prompt.filter((block) => block.type !== "text");

export const toPrompt = (text: string, attachments: Block[]): Block[] =>
  text.trim() ? [{ type: "text", text }, ...attachments] : attachments;

/** The turn that runs, or else the one that is about to. */
export const activeTurn = (turns: Turn[]): Turn | undefined =>
  turns.find(({ status }) => status === "running") ?? turns.find(({ status }) => status === "queued");

/** The turns that wait behind the active one. */
export function queuedTurns(state: ThreadState | undefined): Turn[] {
  const turns = state?.turns ?? [];
  const active = activeTurn(turns);
  return turns.filter((turn) => turn.status === "queued" && turn !== active);
}
