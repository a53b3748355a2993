-- <CR> in the conversation.
local asks = require('threadhost.actions.asks')
local files = require('threadhost.files')
local review = require('threadhost.review')
local task = require('threadhost.task')
local threads = require('threadhost.threads')

local M = {}

---The line nearest to `place.line` that reads `place.text`.
---@param place { path: string, line?: integer, text?: string }
---@return integer?
local function line_of(place)
  if not (place.text and place.text:find('%S') and files.exists(place.path)) then
    return place.line
  end
  local best
  for number, line in ipairs(vim.api.nvim_buf_get_lines(files.load(place.path), 0, -1, true)) do
    if line == place.text and (not best or math.abs(number - place.line) < math.abs(best - place.line)) then
      best = number
    end
  end
  return best or place.line
end

---A file named in prose at the cursor, as in `src/a.py:3`, or by a Markdown link.
---@param cwd string
---@return { path: string, line?: integer }?
local function place_at_cursor(cwd)
  local line, column = vim.fn.getline('.'), vim.fn.col('.')
  for _, pattern in ipairs({ '()%b[]%(<?([^)>]+)>?%)()', '()@?"([^"]+)"()', '()@?([^%s`"\'()<>%[%],*]+)()' }) do
    for first, word, after in line:gmatch(pattern) do
      local name, number = word:match('^(.-)[:#]L?(%d+)')
      local path = files.absolute((name or word):gsub('^file://', ''):gsub('[.:;!?]+$', ''), cwd)
      if first <= column and column < after and files.exists(path) then
        return { path = path, line = tonumber(number) }
      end
    end
  end
end

---@async
---@param command string[]
local function log_in(command)
  if task.confirm(('Run `%s` here?'):format(table.concat(command, ' ')), 'Run it in a terminal') then
    vim.cmd('tabnew')
    vim.fn.jobstart(command, { term = true })
    vim.cmd('startinsert')
  end
end

---@async
---@param view threadhost.View
function M.run(view)
  local cwd = view.state.thread.cwd
  local turn, target = view.conversation:at(vim.fn.line('.'))
  target = target or { places = { place_at_cursor(cwd) } }
  local places = target.places or {}
  if target.entry then
    asks.respond(view, target.entry, target.choice)
  elseif target.action == 'history' then
    threads.load_history(view)
  elseif target.action == 'review' then
    review.open(view, turn)
  elseif target.action == 'login' then
    log_in(assert(turn).error.login)
  elseif #places > 0 then
    local place = #places == 1 and places[1]
      or task.select('Go to', places, function(item)
        return files.label(item.path, cwd, item.line)
      end)
    files.jump(place.path, line_of(place))
  elseif vim.fn.foldlevel('.') > 0 then
    vim.cmd('normal! za')
  end
end

return M
