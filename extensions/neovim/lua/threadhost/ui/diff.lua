-- The unified diff of a change that an agent reports, with the line numbers and context of the file itself.
-- Some agents send the whole file, and others only the text that they replace.
local files = require('threadhost.files')
local text = require('threadhost.text')

local M = {}

local MAX_FILE_SIZE = 1024 * 1024

---@param body? string
---@return string
local function with_lf(body)
  return ((body or ''):gsub('\r\n', '\n'))
end

---@param body string
---@return string
local function with_final_newline(body)
  return body ~= '' and (body:gsub('\n?$', '\n', 1)) or ''
end

---The file's text on disk, which is what agents edit.
---@param path string
---@return string?
local function read(path)
  local file = files.exists(path) and vim.fn.getfsize(path) <= MAX_FILE_SIZE and io.open(path, 'rb')
  if file then
    local body = file:read('*a')
    file:close()
    return with_lf(body)
  end
end

---`body` with `from` replaced, if that occurs exactly once or `all` is set.
---@param body string
---@param from string
---@param to string
---@param all boolean
---@return string?
local function replaced(body, from, to, all)
  local parts = from ~= '' and vim.split(body, from, { plain = true }) or {}
  return (#parts == 2 or (all and #parts > 2)) and table.concat(parts, to) or nil
end

---The whole file before and after a change, if the change can be found in it.
---@param path string
---@param old string
---@param new string
---@param options threadhost.DiffOptions
---@return string? before
---@return string? after
local function whole_file(path, old, new, options)
  local body = read(path)
  if not body then
    return nil
  end
  local after = replaced(body, old, new, options.replace_all)
  local before = not options.pending and replaced(body, new, old, false) or nil
  -- If both texts are there, one holds the other, and the longer says whether the change has been made.
  if before and not (after and #old > #new) then
    return before, body
  end
  return after and body, after
end

---@class threadhost.DiffOptions
---@field pending boolean The change has not been made yet
---@field replace_all boolean The change applies wherever its old text occurs

---A unified diff. If the change is not found in the file, its hunk headers give no line numbers.
---@param path string
---@param change protocol.DiffContent
---@param options threadhost.DiffOptions
---@return string
function M.unified(path, change, options)
  local old, new = with_lf(change.oldText), with_lf(assert(change.newText, 'a diff has no newText'))
  local before, after
  if old ~= '' then
    before, after = whole_file(path, old, new, options)
  end
  local unified = text.diff(with_final_newline(before or old), with_final_newline(after or new), { ctxlen = 3 }) --[[@as string]]
  if before or old == '' then
    return unified
  end
  return (('\n' .. unified):gsub('\n@@[^\n]*', '\n@@ line unknown @@'):sub(2))
end

return M
