-- Requests that revert changes or undo a revert, with their confirmation and reports.
local Report = require('threadhost.ui.report')
local connection = require('threadhost.connection')
local documents = require('threadhost.documents')
local refresh = require('threadhost.refresh')
local task = require('threadhost.task')
local text = require('threadhost.text')

local M = {}

local ACTIONS = { restored = 'Bring back', removed = 'Remove', changed = 'Change' }

---What no revert can bring back, and the host's warnings.
---@param result protocol.Reverted|protocol.Changes
---@return string[]
function M.warnings(result)
  local lines = {}
  for path, why in vim.spairs(result.unrestorable) do
    table.insert(lines, ('Cannot take back %s: %s'):format(path, why))
  end
  return vim.list_extend(lines, result.warnings)
end

---What was or would be left, and the warnings.
---@param result protocol.Reverted
---@return string[]
local function caveats(result)
  local lines = {}
  for _, path in ipairs(result.conflicts) do
    table.insert(lines, ('%s is left as it is. %s'):format(path, result.reasons[path] or ''))
  end
  return vim.list_extend(lines, M.warnings(result))
end

---@param report threadhost.Report
---@param result protocol.Reverted
local function add_caveats(report, result)
  for _, line in ipairs(caveats(result)) do
    report:text('! ' .. text.one_line(line), 'ThreadhostWaiting')
  end
end

---Reload the buffers, and tell the user what was changed and what was left.
---@param result protocol.Reverted
function M.report(result)
  refresh.soon()
  local lines = caveats(result)
  task.notify(table.concat(vim.list_extend({ result.summary }, lines), '\n'), #lines > 0 and vim.log.levels.WARN or nil)
end

---Show what a revert would do, and let the user take one of `choices`.
---@async
---@param title string
---@param preview protocol.Reverted
---@param choices string[]
---@return string
function M.confirm(title, preview, choices)
  local report = Report.new(title)
  add_caveats(report, preview)
  for _, file in ipairs(preview.files) do
    report:text(('%-10s  %s'):format(ACTIONS[file.action], text.one_line(file.path)))
  end
  return report:choose(choices, true)
end

---@async
---@param params protocol.PreviewParams
---@return protocol.Reverted
function M.preview(params)
  documents.flush() -- The host leaves a file alone if it knows of unsaved text.
  return connection.request('revert/preview', params)
end

---@async
---@param params protocol.PreviewParams
---@param warned boolean The user needs no warning of who may have made the changes
function M.apply(params, warned)
  documents.flush()
  local result ---@type protocol.Reverted
  if params.all then
    local request = { threadId = params.threadId, paths = params.paths, lines = params.lines, force = params.force }
    result = connection.request('thread/revert', request)
  else
    result = connection.request('turn/revert', params --[[@as protocol.RevertParams]])
  end
  result.warnings = warned and {} or result.warnings
  M.report(result)
end

---Revert, after a confirmation. With no `question`, that is asked for only if something would be left or is in doubt.
---@async
---@param params protocol.PreviewParams
---@param question? fun(preview: protocol.Reverted): string
function M.run(params, question)
  local preview = M.preview(params)
  local plain, forced =
    'Revert', ('Revert anyway, also %s'):format(text.count(#preview.kept, 'file') .. ' that may hold an only copy')
  local choices = { #preview.reverted > 0 and plain or nil }
  choices[#choices + 1] = #preview.kept > 0 and forced or nil
  if #choices == 0 then
    M.report(preview)
    return
  end
  local choice = plain
  if question or #caveats(preview) > 0 then
    -- The first choice is under the cursor, so it must not be the one that can lose data.
    table.insert(choices, choices[1] == forced and 1 or #choices + 1, 'Cancel')
    choice = M.confirm(question and question(preview) or 'Revert this?', preview, choices)
  end
  if choice ~= 'Cancel' then
    params.turnId, params.force = not params.all and preview.turnId or nil, choice == forced or nil
    -- Only the files that were shown, whatever has changed since.
    params.paths = vim.list_extend(preview.reverted, params.force and preview.kept or {})
    M.apply(params, true)
  end
end

---Undo the newest revert, whichever client made it.
---@async
---@param thread_id? string By default, of any thread in the workspace
function M.undo(thread_id)
  documents.flush()
  local last = connection.request('revert/last', { threadId = thread_id }).revert
    or task.fail('There is no revert to undo.')
  M.report(connection.request('revert/undo', { threadId = last.threadId, revertId = last.revertId }))
end

return M
