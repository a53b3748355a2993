-- Helpers that resolve a tool's file and position arguments, and format its results.
local files = require('threadhost.files')
local refresh = require('threadhost.refresh')
local task = require('threadhost.task')
local text = require('threadhost.text')

local M = {}

local MAX_ITEMS, MAX_CHARACTERS = 200, 20000

---@class threadhost.Item
---@field path string
---@field line integer From 1
---@field column integer From 1, in code points
---@field text string
---@field rank? integer Sorts before all else

---Whether a file is in the thread's folder or the editor's, with links followed.
---@param path string
---@param run threadhost.ToolRun
---@return boolean
function M.allowed(path, run)
  local real = vim.uv.fs_realpath(path) or path
  return vim.iter({ run.cwd, not run.in_worktree and vim.fn.getcwd() or nil }):any(function(folder)
    return files.below(real, vim.uv.fs_realpath(folder) or folder) ~= nil
  end)
end

---The buffer of a file, loaded and as new as the disk.
---@param path string
---@return integer buf
function M.load_current(path)
  local buf = files.buffer_of(path)
  if buf then
    refresh.buffer(buf)
  end
  return buf or files.load(path)
end

---The buffer that the argument `path` names.
---@param run threadhost.ToolRun
---@return integer buf
function M.buffer(run)
  local given = run.arguments.path
  local path = files.absolute(given, run.cwd)
  if not M.allowed(path, run) then
    task.fail(('%s is outside the workspace.'):format(given))
  elseif not files.exists(path) then
    task.fail(('There is no file %s.'):format(given))
  end
  return M.load_current(path)
end

---@param buf integer
---@param run threadhost.ToolRun
---@return string
function M.name(buf, run)
  return files.relative(vim.api.nvim_buf_get_name(buf), run.cwd)
end

---@param buf integer
---@param number integer
---@param run threadhost.ToolRun
---@return string
function M.line(buf, number, run)
  local count = vim.api.nvim_buf_line_count(buf)
  if number > count then
    task.fail(
      ('Line %d is past the end of %s, which has %s.'):format(number, M.name(buf, run), text.count(count, 'line'))
    )
  end
  return vim.api.nvim_buf_get_lines(buf, number - 1, number, true)[1]
end

---@param line string
---@param byte integer From 0
---@return integer column From 1, in code points
function M.column(line, byte)
  return vim.str_utfindex(line, 'utf-32', byte, false) + 1
end

---@param line string
---@param symbol string
---@return integer[] bytes Where it starts: as a whole word, or else at all
local function matches(line, symbol)
  local whole, any = {}, {}
  local first, last = line:find(symbol, 1, true)
  while first do
    table.insert(any, first - 1)
    local around = line:sub(1, first - 1):sub(-1) .. line:sub(last + 1, last + 1)
    whole[#whole + 1] = not around:find('[%w_$\128-\255]') and first - 1 or nil
    first, last = line:find(symbol, first + 1, true)
  end
  return #whole > 0 and whole or any
end

---The position that the arguments name.
---@param run threadhost.ToolRun
---@return integer buf
---@return fun(client: vim.lsp.Client): lsp.TextDocumentPositionParams
function M.position(run)
  local arguments, buf = run.arguments, M.buffer(run)
  local line, byte = M.line(buf, arguments.line, run), nil
  if (arguments.symbol or '') ~= '' then
    local wanted = arguments.column or 1
    for _, start in ipairs(matches(line, arguments.symbol)) do
      byte = byte and math.abs(M.column(line, byte) - wanted) <= math.abs(M.column(line, start) - wanted) and byte
        or start
    end
    if not byte then
      task.fail(('"%s" is not on line %d, which reads: %s'):format(arguments.symbol, arguments.line, M.excerpt(line)))
    end
  else
    byte = arguments.column and vim.str_byteindex(line, 'utf-32', arguments.column - 1, false) or #line:match('^%s*')
  end
  return buf,
    function(client)
      local position = { line = arguments.line - 1, character = vim.str_utfindex(line, client.offset_encoding, byte) }
      return { textDocument = { uri = vim.uri_from_bufnr(buf) }, position = position }
    end
end

---@param line string
---@return string
function M.excerpt(line)
  return text.head(vim.trim(line), 200)
end

---@param body string
---@return string
function M.truncate_text(body)
  local extra = text.length(body) - MAX_CHARACTERS
  return extra > 0 and ('%s\n... and %d more characters'):format(text.head(body, MAX_CHARACTERS), extra) or body
end

---@param lines string[]
---@param none string
---@return string
function M.join_lines(lines, none)
  local more = #lines > MAX_ITEMS and ('\n... and %d more'):format(#lines - MAX_ITEMS) or ''
  return #lines == 0 and none or table.concat(lines, '\n', 1, math.min(#lines, MAX_ITEMS)) .. more
end

---@param items threadhost.Item[]
---@param run threadhost.ToolRun
---@param none string
---@return string
function M.format_items(items, run, none)
  for _, item in ipairs(items) do
    item.path = files.relative(item.path, run.cwd)
  end
  table.sort(items, function(a, b)
    for _, key in ipairs({ 'rank', 'path', 'line', 'column', 'text' }) do
      if a[key] ~= b[key] then
        return a[key] < b[key]
      end
    end
    return false
  end)
  local lines = {}
  for _, item in ipairs(items) do
    local line = ('%s:%d:%d: %s'):format(item.path, item.line, item.column, item.text)
    lines[#lines + 1] = line ~= lines[#lines] and line or nil
  end
  return M.join_lines(lines, none)
end

return M
