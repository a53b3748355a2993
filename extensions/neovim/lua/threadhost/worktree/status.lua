-- How a worktree thread's branch stands. The host runs git for this, so it is asked only when that may have changed.
local connection = require('threadhost.connection')
local task = require('threadhost.task')
local threads = require('threadhost.threads')

local M = {}

---@type table<threadhost.View, true>, table<threadhost.View, true>
local stale, loading = setmetatable({}, { __mode = 'k' }), {}

---@async
---@param view threadhost.View
---@return protocol.WorktreeStatus
function M.load(view)
  local status = connection.request('worktree/status', { threadId = view.id })
  view.state.branch_summary = status.summary
  threads.redraw(view.id)
  return status
end

---Ask again, one request at a time. While a turn runs, that waits for its end.
---@param view? threadhost.View
function M.refresh(view)
  local worktree = view and view.state.thread.worktree
  if not (view and worktree) or worktree.removed then
    return
  end
  stale[view] = true
  if not loading[view] and view.state.thread.status == 'idle' and connection.status == 'ready' then
    stale[view], loading[view] = nil, true
    ---@async
    task.run(function()
      task.try(M.load, view)
      loading[view] = nil
      if stale[view] then
        M.refresh(view)
      end
    end)
  end
end

---Drop what is known once a turn runs, and ask again when it has ended.
---@param view threadhost.View
function M.drawn(view)
  if view.state.thread.status ~= 'idle' then
    stale[view], view.state.branch_summary = true, nil
  elseif stale[view] then
    M.refresh(view)
  end
end

return M
