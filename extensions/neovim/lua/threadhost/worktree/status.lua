-- How a worktree thread's branch stands. The host runs git for this, so it is asked only when that may have changed.
local connection = require('threadhost.connection')
local task = require('threadhost.task')
local threads = require('threadhost.threads')

local M = {}

---@async
---@param view threadhost.View
---@return protocol.WorktreeStatus
function M.load(view)
  local status = connection.request('worktree/status', { threadId = view.id })
  view.state.branch_summary = status.summary
  threads.redraw(view.id)
  return status
end

---@param view? threadhost.View
function M.refresh(view)
  local worktree = view and view.state.thread.worktree
  if worktree and not worktree.removed and connection.status == 'ready' then
    task.run(task.try, M.load, view)
  end
end

return M
