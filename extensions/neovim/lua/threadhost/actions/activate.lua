-- The action of <CR> in the conversation.
local respond = require('threadhost.actions.respond')
local files = require('threadhost.files')
local review = require('threadhost.review')
local running = require('threadhost.actions.running')
local task = require('threadhost.task')
local threads = require('threadhost.threads')

local M = {}

---The line nearest to `location.line` that reads `location.text`.
---@param location { path: string, line?: integer, text?: string }
---@return integer?
local function line_of(location)
  if not (location.text and location.text:find('%S') and files.exists(location.path)) then
    return location.line
  end
  local best
  for number, line in ipairs(vim.api.nvim_buf_get_lines(files.load(location.path), 0, -1, true)) do
    if line == location.text and (not best or math.abs(number - location.line) < math.abs(best - location.line)) then
      best = number
    end
  end
  return best or location.line
end

---A file named in prose at the cursor, as in `src/a.py:3`, or by a Markdown link.
---@param cwd string
---@return protocol.Location?
local function location_at_cursor(cwd)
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
  target = target or { locations = { location_at_cursor(cwd) } }
  local locations = target.locations or {}
  if target.entry then
    respond.respond(view, target.entry, target.choice)
  elseif target.command then
    vim.cmd('Threadhost ' .. target.command)
  elseif target.job then
    running.stop_job(target.job)
  elseif target.action == 'history' then
    threads.load_history(view)
  elseif target.action == 'review' then
    review.open_turn(view, turn)
  elseif target.action == 'login' then
    log_in(assert(turn).error.login)
  elseif #locations > 0 then
    local location = #locations == 1 and locations[1]
      or task.select('Go to', locations, function(item)
        return files.label(item.path, cwd, item.line)
      end)
    files.jump(location.path, line_of(location))
  elseif vim.fn.foldlevel('.') > 0 then
    vim.cmd('normal! za')
  end
end

return M
