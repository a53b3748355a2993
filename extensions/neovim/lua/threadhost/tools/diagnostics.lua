-- The `diagnostics` tool. It must not describe a file as it was before an agent's edit.
local files = require('threadhost.files')
local locations = require('threadhost.tools.locations')
local staleness = require('threadhost.staleness')
local task = require('threadhost.task')
local text = require('threadhost.text')

local M = {}

local POLL_INTERVAL = 50
local SEVERITIES = { 'error', 'warning', 'info', 'hint' }

---@param diagnostic vim.Diagnostic
---@return threadhost.Item
local function item_of(diagnostic)
  local buf, path = assert(diagnostic.bufnr), vim.api.nvim_buf_get_name(diagnostic.bufnr)
  local line = vim.api.nvim_buf_get_lines(buf, diagnostic.lnum, diagnostic.lnum + 1, false)[1]
  local origin = vim.trim(('%s %s'):format(diagnostic.source or '', diagnostic.code or ''))
  local message = text.one_line(diagnostic.message)
  return {
    rank = diagnostic.severity,
    path = path,
    line = diagnostic.lnum + 1,
    column = line and locations.column(line, diagnostic.col) or diagnostic.col + 1,
    text = ('%s: %s%s'):format(
      SEVERITIES[diagnostic.severity],
      message,
      origin ~= '' and (' [%s]'):format(origin) or ''
    ),
  }
end

---@async
---@param arguments { path?: string, severity?: string }
---@param run threadhost.ToolRun
---@return string
function M.diagnostics(arguments, run)
  local only = arguments.path and locations.buffer(run)
  local bufs = { only }
  for _, path in pairs(only and {} or files.buffers()) do
    bufs[#bufs + 1] = files.below(path, run.cwd) and locations.load_current(path)
  end
  while not vim.iter(bufs):all(staleness.settled) do
    task.sleep(POLL_INTERVAL)
  end
  local least = vim.fn.index(SEVERITIES, arguments.severity or 'warning') + 1
  local found = vim.tbl_filter(function(diagnostic)
    local buf = diagnostic.bufnr
    local wanted = only or (vim.api.nvim_buf_is_valid(buf) and files.below(vim.api.nvim_buf_get_name(buf), run.cwd))
    return wanted and diagnostic.severity <= least or false
  end, vim.diagnostic.get(only))
  return locations.format_items(vim.tbl_map(item_of, found), run, 'No diagnostics.')
end

return M
