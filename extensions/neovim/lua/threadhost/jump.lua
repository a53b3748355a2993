-- Going to a file. One that only the host's machine has is fetched, and shown read-only.
local connection = require('threadhost.connection')
local files = require('threadhost.files')
local scratch = require('threadhost.ui.scratch')
local task = require('threadhost.task')

local M = {}

local copies = {} ---@type table<string, integer> Buffers, by path

---@async
---@param path string
---@return string
local function fetch(path)
  return connection.request('file/read', { path = path }).text
end

---Whether this machine or the host has the file.
---@async
---@param path string
---@return boolean
function M.is_possible(path)
  return files.exists(path) or connection.status == 'ready' and not task.try(fetch, path)
end

---@async
---@param path string
---@return integer buf
local function buffer_for(path)
  if files.exists(path) then
    return files.load(path)
  end
  local lines = vim.split(fetch(path):gsub('\r?\n$', ''), '\r?\n')
  if not (copies[path] and vim.api.nvim_buf_is_loaded(copies[path])) then
    copies[path] = scratch.create('host' .. path)
    vim.b[copies[path]].threadhost_copy = true
  end
  local buf = copies[path]
  scratch.fill(buf, lines)
  vim.bo[buf].filetype = vim.filetype.match({ filename = path, buf = buf }) or ''
  return buf
end

---The line nearest to `line` that reads `text`.
---@param buf integer
---@param line integer
---@param text string
---@return integer
local function nearest(buf, line, text)
  local best
  for number, found in ipairs(vim.api.nvim_buf_get_lines(buf, 0, -1, true)) do
    if found == text and (not best or math.abs(number - line) < math.abs(best - line)) then
      best = number
    end
  end
  return best or line
end

---@async
---@param path string
---@param line? integer
---@param text? string What that line read, in case it has moved
function M.to(path, line, text)
  local buf = buffer_for(path)
  if line and text and text:find('%S') then
    line = nearest(buf, line, text)
  end
  vim.api.nvim_set_current_win(files.show(buf, line))
end

return M
