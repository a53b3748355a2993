-- The action of <CR> in the conversation.
local respond = require('threadhost.actions.respond')
local files = require('threadhost.files')
local jump = require('threadhost.jump')
local review = require('threadhost.review')
local running = require('threadhost.actions.running')
local task = require('threadhost.task')
local threads = require('threadhost.threads')

local M = {}

---A file named in prose at the cursor, as in `src/a.py:3`, or by a Markdown link.
---@async
---@param cwd string
---@return threadhost.Location?
local function location_at_cursor(cwd)
  local line, column = vim.fn.getline('.'), vim.fn.col('.')
  for _, pattern in ipairs({ '()%b[]%(<?([^)>]+)>?%)()', '()@?"([^"]+)"()', '()@?([^%s`"\'()<>%[%],*]+)()' }) do
    for first, word, after in line:gmatch(pattern) do
      local name, number = word:match('^(.-)[:#]L?(%d+)')
      local path = files.absolute((name or word):gsub('^file://', ''):gsub('[.:;!?]+$', ''), cwd)
      local looks_like_one = (name or word):find('[./]%w') or files.exists(path)
      if first <= column and column < after and looks_like_one and jump.is_possible(path) then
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
  elseif target.abridged then
    threads.load_text(view, target.abridged)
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
    jump.to(location.path, location.line, location.text)
  elseif vim.fn.foldlevel('.') > 0 then
    vim.cmd('normal! za')
  end
end

return M
