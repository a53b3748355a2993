-- Renderers that turn ACP content, diffs and JSON into conversation lines.
local Block = require('threadhost.ui.block')
local files = require('threadhost.files')
local mentions = require('threadhost.mentions')
local text = require('threadhost.text')

local M = {}

local DIFF_GROUPS = { ['+'] = 'ThreadhostAdded', ['-'] = 'ThreadhostRemoved', ['@'] = 'ThreadhostMuted' }

---One line for a content block that is not text.
---@param block threadhost.Block
---@param content table
---@param cwd string
function M.attachment(block, content, cwd)
  local uri = mentions.uri(content) or ''
  if vim.startswith(uri, 'file:') then
    local location = { path = vim.uri_to_fname((uri:gsub('#.*', ''))), line = tonumber(uri:match('#L(%d+)')) }
    block:line(
      '+ ' .. files.label(location.path, cwd, uri:match('#L(.+)')),
      'ThreadhostMuted',
      { locations = { location } }
    )
  else
    local name = content.name or content.mimeType or text.shorten(uri, 100)
    block:line(('+ %s (%s)'):format(name, content.type), 'ThreadhostMuted')
  end
end

---@param body? string
---@return string
local function with_final_newline(body)
  return body and body ~= '' and (body:gsub('\n?$', '\n', 1)) or ''
end

---@param block threadhost.Block
---@param change { path: string, oldText?: string, newText: string }
---@param cwd string
local function add_diff(block, change, cwd)
  local path = files.absolute(change.path, cwd)
  local unified = text.diff(with_final_newline(change.oldText), with_final_newline(change.newText), { ctxlen = 3 }) --[[@as string]]
  local fence, number = Block.fence(unified), 1
  block:line(fence .. 'diff')
  block:line(files.relative(path, cwd), 'ThreadhostPath', { locations = { { path = path } } })
  for line in unified:gsub('\r\n', '\n'):gmatch('[^\n]+') do
    local sign = line:sub(1, 1)
    number = tonumber(line:match('^@@ %S+ %+(%d+)')) or number
    -- Some agents send only the changed part, so the line's text places it better than its number.
    local location = { path = path, line = number, text = sign ~= '@' and line:sub(2) or nil }
    block:line(line, DIFF_GROUPS[sign], { locations = { location } })
    number = number + ((sign == '+' or sign == ' ') and 1 or 0)
  end
  block:line(fence)
end

---@param block threadhost.Block
---@param body string
---@param limit? integer In lines
local function add_output(block, body, limit)
  -- Agents often fence output themselves.
  local _, inner = body:match('^%s*(```+)[%w_-]*\n(.*)\n%1%s*$')
  local lines = text.lines(((inner or body):gsub('\27%[[%d;]*m', '')))
  block:code(table.concat(lines, '\n', 1, math.min(#lines, limit or #lines)))
  if limit and #lines > limit then
    block:line(('… and %s'):format(text.count(#lines - limit, 'more line')), 'ThreadhostMuted')
  end
end

---A tool's input or output, as one field a line.
---@param block threadhost.Block
---@param value any
---@param limit? integer In lines
function M.fields(block, value, limit)
  local lines = {}
  if type(value) == 'table' and not vim.islist(value) then
    for name, field in vim.spairs(value) do
      table.insert(lines, ('%s: %s'):format(name, type(field) == 'string' and field or vim.json.encode(field)))
    end
  elseif value ~= nil then
    lines[1] = type(value) == 'string' and value or vim.json.encode(value)
  end
  if #lines > 0 then
    add_output(block, table.concat(lines, '\n'), limit)
  end
end

---@param contents table[] A tool call's content
---@return boolean
function M.has_diff(contents)
  return vim.iter(contents):any(function(item)
    return item.type == 'diff'
  end)
end

---Leave out text that only repeats a field of the input, as Claude's description of a command does.
---@param contents table[] A tool call's content
---@param input any
---@return table[]
function M.without_repeated_input(contents, input)
  local fields = type(input) == 'table' and vim.tbl_values(input) or {}
  return vim.tbl_filter(function(item)
    return not (item.type == 'content' and vim.list_contains(fields, item.content.text))
  end, contents)
end

---@param block threadhost.Block
---@param contents table[] A tool call's content
---@param cwd string
---@param limit? integer In lines, for each output
function M.tool_content(block, contents, cwd, limit)
  for _, item in ipairs(contents) do
    if item.type == 'diff' then
      add_diff(block, item, cwd)
    elseif item.type == 'content' and item.content.type == 'text' then
      add_output(block, item.content.text, limit)
    elseif item.type == 'content' then
      M.attachment(block, item.content, cwd)
    end
  end
end

return M
