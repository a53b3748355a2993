-- The dispatcher for the tools that agents call. docs/tools.md says what each must do.
local connection = require('threadhost.connection')
local definitions = require('threadhost.tools.definitions')
local documents = require('threadhost.documents')
local task = require('threadhost.task')
local threads = require('threadhost.threads')

local M = {}

---@class threadhost.ToolRun: protocol.RunToolParams
---@field cancelled? boolean
---@field in_worktree? boolean Then the main checkout's files are not the thread's

local MODULES = {
  diagnostics = 'diagnostics',
  open_files = 'windows',
  show_location = 'windows',
  definition = 'lookups',
  references = 'lookups',
  hover = 'lookups',
  symbols = 'lookups',
  rename = 'edits',
  format = 'edits',
}

local running = {} ---@type table<string, threadhost.ToolRun>
local undelivered = {} ---@type protocol.LateResultParams[] Results that were finished with no connection

---@param run threadhost.ToolRun
local function check_arguments(run)
  local schema = vim.iter(definitions):find(function(tool)
    return tool.name == run.name
  end).inputSchema
  for _, name in ipairs(schema.required or {}) do
    if run.arguments[name] == nil then
      task.fail(('The argument "%s" is missing.'):format(name))
    end
  end
  for name, rule in pairs(schema.properties) do
    local value, wanted = run.arguments[name], nil
    if rule.enum then
      wanted = not vim.list_contains(rule.enum, value) and 'one of ' .. table.concat(rule.enum, ', ')
    elseif rule.type == 'integer' then
      wanted = (type(value) ~= 'number' or value % 1 ~= 0 or value < 1) and 'a whole number from 1'
    else
      wanted = type(value) ~= 'string' and 'a string'
    end
    if value ~= nil and wanted then
      task.fail(('The argument "%s" must be %s.'):format(name, wanted))
    end
  end
end

---@async
---@param run threadhost.ToolRun
---@return string
local function call(run)
  local module = MODULES[run.name] or task.fail(('Neovim has no tool "%s".'):format(run.name))
  check_arguments(run)
  local view = threads.views[run.threadId]
  local thread = view and view.state.thread or connection.request('thread/get', { threadId = run.threadId }).thread
  run.in_worktree = thread.worktree ~= nil
  return require('threadhost.tools.' .. module)[run.name](run.arguments, run)
end

---Answer `tool/run`. vim.lsp calls this in a coroutine of its own.
---@async
---@param run threadhost.ToolRun
---@return protocol.ToolResult
function M.run(run)
  local asked_on = connection.id()
  running[run.callId] = run
  local failure, answer = task.try(call, run)
  running[run.callId] = nil
  documents.flush()
  local result =
    { content = { { type = 'text', text = failure and failure.message or answer } }, isError = failure and true }
  if connection.id() ~= asked_on then
    table.insert(undelivered, vim.tbl_extend('error', result, { callId = run.callId }))
    M.deliver()
  end
  return result
end

---Send the results whose request came on an earlier connection.
function M.deliver()
  while connection.status == 'ready' and connection.id() and #undelivered > 0 do
    task.run(connection.request_with_retry, 'tool/result', table.remove(undelivered, 1))
  end
end

---Handle a `$/cancelRequest`. The id of a `tool/run` is its `callId`.
---@param params { id: string|integer }
function M.cancel(params)
  local run = running[params.id]
  if run then
    run.cancelled = true
  end
end

return M
