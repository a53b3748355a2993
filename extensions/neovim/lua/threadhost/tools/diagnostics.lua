-- The `diagnostics` tool. It must not describe a file as it was before an agent's edit.
local check = require('threadhost.tools.check')
local connection = require('threadhost.connection')
local files = require('threadhost.files')
local locations = require('threadhost.tools.locations')
local task = require('threadhost.task')
local text = require('threadhost.text')
local threads = require('threadhost.threads')

local M = {}

local MAX_LOADED_FILES, AFTER_EDIT_LIMIT = 50, 1500
local SEVERITIES = { 'error', 'warning', 'info', 'hint' }

---@param finding threadhost.Finding
---@return threadhost.Item
local function item_of(finding)
  local diagnostic = finding.diagnostic
  local buf, path = assert(diagnostic.bufnr), vim.api.nvim_buf_get_name(diagnostic.bufnr)
  local line = vim.api.nvim_buf_get_lines(buf, diagnostic.lnum, diagnostic.lnum + 1, false)[1]
  local origin = vim.trim(('%s %s'):format(diagnostic.source or '', diagnostic.code or ''))
  local message = text.one_line(diagnostic.message)
  return {
    rank = diagnostic.severity,
    path = path,
    line = diagnostic.lnum + 1,
    column = line and locations.column(line, diagnostic.col) or diagnostic.col + 1,
    text = ('%s: %s%s%s'):format(
      SEVERITIES[diagnostic.severity],
      message,
      origin ~= '' and (' [%s]'):format(origin) or '',
      finding.outdated and ' (may be out of date)' or ''
    ),
  }
end

---The files in the thread's folder that its running turn has changed. For a thread that is not open here, any turn.
---@async
---@param run threadhost.ToolRun
---@return string[]
local function changed_paths(run)
  local view = threads.views[run.threadId]
  local turn = view and view.state:turns_where(function(candidate)
    return candidate.status == 'running'
  end)[1]
  local changes = turn and connection.request('turn/changes', { threadId = run.threadId, turnId = turn.id })
    or connection.request('thread/changes', { threadId = run.threadId })
  local paths = {}
  for _, file in ipairs(changes.files) do
    local path = files.absolute(file.path, changes.root)
    local wanted = not file.binary and files.exists(path) and locations.allowed(path, run)
    paths[#paths + 1] = wanted and path or nil
  end
  return paths
end

---Bring the open and the changed files up to date, as the diagnostics of any file may depend on them.
---@async
---@param run threadhost.ToolRun
---@return table<integer, boolean> bufs For each, whether the turn changed it
---@return string[] notes On files that were left out
local function load_files(run)
  local failure, changed = task.try(changed_paths, run)
  local bufs, notes = {}, {}
  for _, path in pairs(files.buffers()) do
    if files.below(path, run.cwd) then
      bufs[locations.load_current(path)] = false
    end
  end
  if failure then
    return bufs, { ('Not checked: changed files that are not open (%s)'):format(failure.message) }
  elseif #changed > MAX_LOADED_FILES then
    notes[1] = ('Not checked: changed files after the first %d, unless open. Give "path".'):format(MAX_LOADED_FILES)
  end
  for _, path in ipairs(vim.list_slice(changed, 1, MAX_LOADED_FILES)) do
    bufs[locations.load_current(path)] = true
  end
  return bufs, notes
end

---One line for each reason, with the files that it applies to.
---@param unchecked { buf: integer, reason: string }[]
---@param run threadhost.ToolRun
---@return string[]
local function describe_unchecked(unchecked, run)
  local names, lines = vim.defaulttable(function()
    return {}
  end), {}
  for _, item in ipairs(unchecked) do
    table.insert(names[item.reason], locations.name(item.buf, run))
  end
  for reason, group in vim.spairs(names) do
    table.sort(group)
    table.insert(lines, ('Not checked: %s (%s)'):format(table.concat(group, ', '), text.one_line(reason)))
  end
  return lines
end

---@param findings threadhost.Finding[]
---@param least integer The least severe kind to list
---@param run threadhost.ToolRun
---@return string
local function format_findings(findings, least, run)
  local wanted = vim.tbl_filter(function(finding)
    return finding.diagnostic.severity <= least
  end, findings)
  return locations.format_items(vim.tbl_map(item_of, wanted), run, '')
end

---The errors that are reported soon after an edit, one a line.
---@async
---@param edited integer[] Buffers
---@param run threadhost.ToolRun
---@return string
function M.errors(edited, run)
  local bufs = {}
  for _, buf in ipairs(edited) do
    bufs[buf] = false
  end
  local current = vim.tbl_filter(function(finding)
    return not finding.outdated
  end, check.run(bufs, AFTER_EDIT_LIMIT).findings)
  return format_findings(current, vim.diagnostic.severity.ERROR, run)
end

---@async
---@param arguments { path?: string, severity?: string }
---@param run threadhost.ToolRun
---@return string
function M.diagnostics(arguments, run)
  local only = arguments.path and locations.buffer(run)
  local bufs, notes = load_files(run)
  if only then
    bufs, notes = { [only] = true }, {}
  end
  local result = check.run(bufs)
  -- Some servers report on the whole project, and so on files that are not loaded.
  for _, diagnostic in ipairs(only and {} or vim.diagnostic.get()) do
    local buf = assert(diagnostic.bufnr)
    if bufs[buf] == nil and vim.api.nvim_buf_is_valid(buf) and files.below(vim.api.nvim_buf_get_name(buf), run.cwd) then
      table.insert(result.findings, { diagnostic = diagnostic, outdated = false })
    end
  end
  local list = format_findings(result.findings, vim.fn.index(SEVERITIES, arguments.severity or 'warning') + 1, run)
  vim.list_extend(notes, describe_unchecked(result.unchecked, run))
  if list == '' and result.checked > 0 then
    list = #notes == 0 and 'No diagnostics.' or 'No diagnostics from the checks that finished.'
  elseif list == '' and #notes == 0 then
    list = 'Nothing was checked: no open or changed file has a language server. Give "path".'
  end
  return vim.trim(list .. '\n\n' .. table.concat(notes, '\n'))
end

return M
