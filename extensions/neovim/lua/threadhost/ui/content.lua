-- Renderers that turn ACP content, diffs and JSON into conversation lines.
local Block = require('threadhost.ui.block')
local diff = require('threadhost.ui.diff')
local files = require('threadhost.files')
local mentions = require('threadhost.mentions')
local text = require('threadhost.text')

local M = {}

local DIFF_GROUPS = { ['+'] = 'ThreadhostAdded', ['-'] = 'ThreadhostRemoved', ['@'] = 'ThreadhostMuted' }

---One line for a content block that is not text.
---@param block threadhost.Block
---@param content protocol.ContentBlock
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

---@param block threadhost.Block
---@param prompt protocol.ContentBlock[]
---@param cwd string
function M.prompt(block, prompt, cwd)
  for _, item in ipairs(prompt) do
    if item.type == 'text' then
      block:markdown(vim.trim(item.text))
    else
      M.attachment(block, item, cwd)
    end
  end
end

---@param block threadhost.Block
---@param change protocol.DiffContent
---@param cwd string
---@param options threadhost.DiffOptions
local function add_diff(block, change, cwd, options)
  local path = files.absolute(change.path, cwd)
  local unified = diff.unified(path, change, options)
  local fence, number = Block.fence(unified), 1
  block:line(fence .. 'diff')
  block:line(files.relative(path, cwd), 'ThreadhostPath', { locations = { { path = path } } })
  for line in unified:gmatch('[^\n]+') do
    local sign = line:sub(1, 1)
    number = tonumber(line:match('^@@ %S+ %+(%d+)')) or number
    -- The file may change again, so the line's text places it better than its number.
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
  local lines = text.lines(text.without_colours(inner or body))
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

---@param contents protocol.CallContent[]
---@return boolean
function M.has_diff(contents)
  return vim.iter(contents):any(function(item)
    return item.type == 'diff'
  end)
end

---@class threadhost.ContentOptions: threadhost.DiffOptions
---@field limit? integer In lines, for each output
---@field markdown? boolean Text is prose, not a program's output

---@param block threadhost.Block
---@param contents protocol.CallContent[]
---@param cwd string
---@param options threadhost.ContentOptions
function M.tool_content(block, contents, cwd, options)
  for _, item in ipairs(contents) do
    if item.type == 'diff' then
      add_diff(block, item --[[@as protocol.DiffContent]], cwd, options)
    elseif item.type == 'content' and item.content.type == 'text' and options.markdown then
      M.prose(block, item.content.text)
    elseif item.type == 'content' and item.content.type == 'text' then
      add_output(block, item.content.text, options.limit)
    elseif item.type == 'content' then
      M.attachment(block, item.content, cwd)
    end
  end
end

---Markdown, set apart by blank lines.
---@param block threadhost.Block
---@param body string
function M.prose(block, body)
  block:line('')
  block:markdown(vim.trim(body))
  block:line('')
end

return M
