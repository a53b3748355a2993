-- Requests that revert changes or undo a revert, and their reports.
local connection = require('threadhost.connection')
local documents = require('threadhost.documents')
local refresh = require('threadhost.refresh')
local task = require('threadhost.task')
local text = require('threadhost.text')

local M = {}

---Reload the buffers, and tell the user what was changed and what was left.
---@param result protocol.Reverted
---@param verb string
---@return protocol.Reverted result
function M.report(result, verb)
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
---@param params protocol.RevertParams
---@return protocol.Reverted
function M.turn(params)
  documents.flush() -- The host leaves a file alone if it knows of unsaved text.
  return M.report(connection.request('turn/revert', params), 'Reverted')
end

---@async
---@param thread_id string
---@param paths? string[]
---@return protocol.Reverted
function M.thread(thread_id, paths)
  documents.flush()
  return M.report(connection.request('thread/revert', { threadId = thread_id, paths = paths }), 'Reverted')
end

---@async
---@param thread_id string
---@param revert_id? string By default the newest
---@return protocol.Reverted
function M.undo(thread_id, revert_id)
  documents.flush()
  return M.report(connection.request('revert/undo', { threadId = thread_id, revertId = revert_id }), 'Restored')
end

return M
