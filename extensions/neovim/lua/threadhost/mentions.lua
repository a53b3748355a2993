-- `@path`, `@path:3-9` and `@"a path"` in a prompt, and the content blocks that they stand for.
local files = require('threadhost.files')

local M = {}

---@param path string
---@param cwd string
---@param first? integer
---@param last? integer
---@return string
function M.format(path, cwd, first, last)
  local name = files.relative(path, cwd)
  local lines = first and (first == last and ':' .. first or (':%d-%d'):format(first, last)) or ''
  return (name:find('%s') and '@"%s"%s' or '@%s%s'):format(name, lines)
end

---@param path string
---@return boolean
local function exists(path)
  return vim.uv.fs_stat(path) ~= nil or files.buffer_of(path) ~= nil
end

---@param rest string What follows an `@`
---@param cwd string
---@return string? path
---@return string? lines
local function parse(rest, cwd)
  local name, after = rest:match('^"([^"\n]+)"(%S*)')
  if not name then
    -- The name itself may end in punctuation, but more often the sentence does.
    local word = rest:match('^%S*')
    name, after = word:match('^(.-)(:%d.*)$')
    name = name or (exists(files.absolute(word, cwd)) and word) or word:gsub('[.,;:!?)]+$', '')
  end
  local path = name ~= '' and files.absolute(name, cwd)
  if path and exists(path) then
    return path, (after or ''):match('^:(%d+%-?%d*)')
  end
end

---@param path string
---@param lines? string
---@param cwd string
---@return protocol.ContentBlock
local function block_for(path, lines, cwd)
  local uri, buf = vim.uri_from_fname(path), files.buffer_of(path)
  if lines and (buf or files.exists(path)) then
    local first, last = tonumber(lines:match('^%d+'), 10), tonumber(lines:match('(%d+)%-?$'), 10)
    local selected = table.concat(vim.fn.getbufline(buf or files.load(path), first, last), '\n')
    return { type = 'resource', resource = { uri = ('%s#L%d-%d'):format(uri, first, last), text = selected } }
  end
  return { type = 'resource_link', uri = uri, name = files.relative(path, cwd) }
end

---@param block protocol.ContentBlock
---@return string?
function M.uri(block)
  return block.uri or (block.resource or {}).uri
end

---A block for each file that `text` names. Any other `@` is only text.
---@param text string
---@param cwd string
---@return protocol.ContentBlock[]
function M.blocks(text, cwd)
  local blocks, seen = {}, {}
  for position in (' ' .. text):gmatch('[%s(]()@') do
    local path, lines = parse(text:match('[^\n]*', position --[[@as integer]]), cwd)
    local block = path and block_for(path, lines, cwd)
    if block and not seen[M.uri(block)] then
      seen[M.uri(block)] = true
      table.insert(blocks, block)
    end
  end
  return blocks
end

return M
