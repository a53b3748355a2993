-- The command that finds the turn which wrote a line.
local connection = require('threadhost.connection')
local documents = require('threadhost.documents')
local files = require('threadhost.files')
local open = require('threadhost.actions.open')
local task = require('threadhost.task')
local text = require('threadhost.text')

local M = {}

---Go to the turn that wrote the cursor's line. If several wrote the lines of a range, the user picks.
---@async
---@param call threadhost.Call
function M.run(call)
  local path = files.path_of(call.buf) or task.fail('This buffer is not a file.')
  local first, last = call.first or vim.fn.line('.'), call.last or vim.fn.line('.')
  documents.flush()
  local spans = vim.tbl_filter(function(span)
    return span.line <= last and first <= span.endLine
  end, connection.request('file/blame', { path = path, line = first == last and first or nil }).spans)
  if #spans == 0 then
    task.fail(('No turn wrote %s.'):format(first == last and 'this line' or 'these lines'))
  end
  local span = #spans == 1 and spans[1]
    or task.select('Go to the turn that wrote', spans, function(item)
      local lines = item.line .. (item.endLine > item.line and '-' .. item.endLine or '')
      return ('%s: %s (%s, %s ago)'):format(lines, text.shorten(item.prompt, 70), item.agent, text.since(item.at))
    end)
  open.go_to(open.enter(span.threadId), span.turnId)
end

return M
