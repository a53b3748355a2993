---@meta
-- The parts of docs/protocol.md that the plugin reads.

---@class threadhost.Thread
---@field id string
---@field agent string
---@field cwd string
---@field title string
---@field status 'idle'|'running'|'waiting'
---@field activity? 'installing'|'starting'
---@field updatedAt number
---@field lastActivityAt number
---@field mode? string
---@field modes { id: string, name: string, description?: string }[]
---@field options threadhost.Option[]
---@field commands { name: string, description: string }[]
---@field usage? { used: integer, size: integer, cost?: { amount: number, currency: string } }
---@field forkedFrom? { threadId: string, turnId?: string }
---@field worktree? { path: string, branch: string, repository: string }

---@class threadhost.Option
---@field id string
---@field name string
---@field category? string
---@field type string
---@field currentValue string|boolean
---@field options? table[] Values, or groups of them

---@class threadhost.Turn
---@field id string
---@field index integer
---@field prompt table[] ACP content blocks
---@field origin string
---@field clientName? string
---@field status 'queued'|'running'|'completed'|'cancelled'|'failed'|'interrupted'
---@field startedAt? number
---@field stopReason? string
---@field error? { code: string, message: string, login?: string[] }
---@field changedFiles? integer

---@class threadhost.Entry
---@field id string
---@field turnId string
---@field index integer
---@field kind string
---@field text? string
---@field chunks? string[] The plugin's own: text appended since the entry last came whole
---@field title? string
---@field status? string
---@field input? any
---@field output? any
---@field content? table
---@field locations? { path: string, line?: integer }[]
---@field toolCallId? string
---@field options? { optionId: string, name: string, kind: string }[]
---@field optionId? string
---@field message? string
---@field mode? string
---@field requestedSchema? table
---@field url? string
---@field action? string
---@field items? { content: string, status: string }[]

---@class threadhost.Page
---@field turns threadhost.Turn[]
---@field entries threadhost.Entry[]
---@field hasMore boolean

---@class threadhost.Snapshot: threadhost.Page
---@field seq integer
---@field thread threadhost.Thread

---@class threadhost.ChangedFile
---@field path string
---@field status 'added'|'modified'|'deleted'
---@field diff string
---@field binary boolean
---@field hunks { id: string, header: string }[]

---@class threadhost.Changes
---@field root string
---@field files threadhost.ChangedFile[]
---@field skipped string[]
---@field warnings string[]

---@class threadhost.Reverted
---@field reverted string[]
---@field conflicts string[]
---@field reasons table<string, string>
---@field revertId? string
