import type { Draft, OutgoingPrompt } from "../messages";
import type { ToolResult } from "../protocol";
import type { Scope } from "./changes";

export interface PersistedData {
  threadId?: string;
  agent?: string;
  review?: Scope;
  /** By thread id. The draft for a thread that does not exist yet is under "". */
  drafts: Record<string, Draft>;
  outbox: OutgoingPrompt[];
  toolResults: ({ callId: string } & ToolResult)[];
}

/** A window's state that survives a reload. Each client brings its own storage. */
export interface PersistedState {
  readonly data: PersistedData;
  /** Resolves once `data` is stored. */
  save(): Promise<void>;
}
