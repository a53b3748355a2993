-- Requests that revert changes or undo a revert, and their reports.
local connection = require('threadhost.connection')
local documents = require('threadhost.documents')
local refresh = require('threadhost.refresh')
local task = require('threadhost.task')
local text = require('threadhost.text')
local threads = require('threadhost.threads')

local M = {}

---@async
---@param method string
---@param params table
---@param verb string
---@return protocol.Reverted
local function apply(method, params, verb)
  documents.flush() -- The host leaves a file alone if it knows of unsaved text.
  local result = connection.request(method, params) --[[@as protocol.Reverted]]
  refresh.soon()
  local done = #result.reverted == 1 and result.reverted[1] or text.count(#result.reverted, 'file')
  local lines = { #result.reverted > 0 and ('%s %s.'):format(verb, done) or nil }
  for _, path in ipairs(result.conflicts) do
    table.insert(lines, ('%s was left as it is. %s'):format(path, result.reasons[path] or ''))
  end
  task.notify(
    #lines > 0 and table.concat(lines, '\n') or 'There was nothing to change.',
    #result.conflicts > 0 and vim.log.levels.WARN or nil
  )
  return result
end

---@async
---@param view threadhost.View
---@param what { turnId: string, paths?: string[], hunks?: string[], onward?: boolean }
---@return protocol.Reverted
function M.revert(view, what)
  return apply('turn/revert', vim.tbl_extend('error', what, { threadId = view.id }), 'Reverted')
end

---@async
---@param view threadhost.View
---@param revert_id? string By default the newest
---@return protocol.Reverted
function M.undo(view, revert_id)
  return apply('revert/undo', { threadId = view.id, revertId = revert_id }, 'Restored')
end

---The turn under the cursor, or else the last that changed files, or else the last that ran.
---@param view threadhost.View
---@return protocol.Turn
function M.turn(view)
  local changing = view.state:turns_where(function(turn)
    return (turn.changedFiles or 0) > 0
  end)
  local started = view.state:turns_where(function(turn)
    return turn.startedAt
  end)
  return threads.turn_at_cursor(view) or changing[#changing] or started[#started] or task.fail('No turn has run yet.')
end

return M
