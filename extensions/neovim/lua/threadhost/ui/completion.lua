-- 'omnifunc' for the prompt buffer: files and the last selection after `@`, commands after `/`.
local files = require('threadhost.files')
local mentions = require('threadhost.mentions')
local text = require('threadhost.text')

local M = {}

local MAX_ITEMS, GIT_TIMEOUT, CACHE_SECONDS = 50, 2000, 10
local cache = { names = {}, time = 0 }

---@param cwd string
---@return string[]? names Nothing outside git
local function git_files(cwd)
  if cache.cwd ~= cwd or os.time() - cache.time > CACHE_SECONDS then
    local command = { 'git', '-C', cwd, 'ls-files', '-z', '--cached', '--others', '--exclude-standard' }
    local result = vim.fn.executable('git') == 1 and vim.system(command):wait(GIT_TIMEOUT)
    local names = result and result.code == 0 and vim.split(result.stdout, '\0', { trimempty = true }) or nil
    cache = { cwd = cwd, time = os.time(), names = names }
  end
  return cache.names
end

---The entries of the folder that has been typed so far.
---@param cwd string
---@param typed string
---@return string[]
local function folder_entries(cwd, typed)
  local folder, names = typed:match('^.*/') or '', {}
  for name, kind in vim.fs.dir(files.absolute(folder, cwd)) do
    table.insert(names, folder .. name .. (kind == 'directory' and '/' or ''))
  end
  return names
end

---@param cwd string
---@param typed string
---@return table[]
local function file_items(cwd, typed)
  local items, names, seen = {}, {}, {}
  local win = files.window()
  local buf = vim.api.nvim_win_get_buf(win or 0)
  local path = files.path_of(buf)
  local first = path and vim.api.nvim_buf_get_mark(buf, '<')[1] or 0
  if path and first > 0 and vim.startswith('selection', typed) then
    local word = mentions.format(path, cwd, first, vim.api.nvim_buf_get_mark(buf, '>')[1])
    items[1] = { word = word, abbr = '@selection', menu = word:sub(2), equal = 1 }
  end
  local open = vim.tbl_map(function(name)
    return files.relative(name, cwd)
  end, vim.list_extend({ path }, vim.tbl_values(files.buffers())))
  for _, name in ipairs(vim.list_extend(open, git_files(cwd) or folder_entries(cwd, typed))) do
    names[#names + 1] = not seen[name] and name or nil
    seen[name] = true
  end
  for _, name in ipairs(vim.list_slice(typed == '' and names or vim.fn.matchfuzzy(names, typed), 1, MAX_ITEMS)) do
    table.insert(items, { word = mentions.format(name, cwd), equal = 1 })
  end
  return items
end

---@param thread protocol.Thread
---@param typed string
---@return table[]
local function command_items(thread, typed)
  local commands = typed == '' and thread.commands or vim.fn.matchfuzzy(thread.commands, typed, { key = 'name' })
  return vim.tbl_map(function(command)
    return { word = '/' .. command.name, menu = text.shorten(command.description or '', 60), equal = 1 }
  end, commands)
end

---Where the mention or command that ends `before` starts, from 0.
---@param before string The line up to the cursor
---@return integer?
function M.start(before)
  local at = (' ' .. before):match('[%s(]()@%S*$')
  return at and at - 2 or (vim.fn.line('.') == 1 and before:match('^/%S*$') and 0 or nil)
end

---@param findstart 0|1
---@param base string
---@return integer|table
function M.omnifunc(findstart, base)
  if findstart == 1 then
    return M.start(vim.fn.getline('.'):sub(1, vim.fn.col('.') - 1)) or -3
  end
  local thread, sign = require('threadhost.threads').require_current().state.thread, base:sub(1, 1)
  local words = sign == '/' and command_items(thread, base:sub(2))
    or sign == '@' and file_items(thread.cwd, base:sub(2))
  return { words = words or {}, refresh = 'always' }
end

return M
