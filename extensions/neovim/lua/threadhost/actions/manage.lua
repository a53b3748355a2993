-- Commands that configure, fork, export and delete the current thread.
local open = require('threadhost.actions.open')
local connection = require('threadhost.connection')
local documents = require('threadhost.documents')
local files = require('threadhost.files')
local revert = require('threadhost.review.revert')
local settings = require('threadhost.settings')
local task = require('threadhost.task')
local text = require('threadhost.text')
local threads = require('threadhost.threads')

local M = {}

---@async
---@param title? string
function M.rename(title)
  local view = threads.require_current()
  connection.request(
    'thread/configure',
    { threadId = view.id, title = title or task.input('Title:', view.state.thread.title) }
  )
end

---@async
---@param view threadhost.View
---@param what string
local function not_offered(view, what)
  connection.request('thread/prepare', { threadId = view.id })
  task.fail(('%s has not offered any %s. If it is only now starting, try again.'):format(view.state.thread.agent, what))
end

---@param name string
---@param current boolean
---@param description? string
---@return string
local function label(name, current, description)
  return name .. (current and ' (current)' or '') .. (description and ': ' .. description or '')
end

---@async
---@param id? string
function M.mode(id)
  local view = threads.require_current()
  local thread = view.state.thread
  if not id and #thread.modes == 0 then
    not_offered(view, 'modes')
  end
  id = id
    or task.select('Mode', thread.modes, function(mode)
      return label(mode.name, mode.id == thread.mode, mode.description)
    end).id
  connection.request('thread/configure', { threadId = view.id, mode = id })
end

---@async
---@param category? string
function M.option(category)
  local view = threads.require_current()
  local options = vim.tbl_filter(function(option)
    return not category or option.category == category
  end, view.state.thread.options)
  if #options == 0 then
    not_offered(view, (category or 'option') .. 's')
  end
  local option = #options == 1 and options[1]
    or task.select('Option', options, function(item)
      return ('%s: %s'):format(item.name, settings.value_name(item))
    end)
  local chosen = task.select(option.name, settings.values(option), function(item)
    return label(item.name, item.value == option.currentValue, item.description)
  end)
  connection.request('thread/configure', { threadId = view.id, options = { [option.id] = chosen.value } })
end

---Fork after the turn under the cursor, or else after the last.
---@async
---@param agent? string
---@param worktree? boolean
function M.fork(agent, worktree)
  local view = threads.require_current()
  local turn = threads.turn_at_cursor(view)
  agent = agent or open.pick_agent('Go on with', view.state.thread.agent)
  local params = { threadId = view.id, turnId = turn and turn.id, agent = agent, worktree = worktree }
  open.enter(connection.request('thread/fork', params).thread.id)
end

---Fork before a turn, with its prompt as the draft.
---@async
function M.edit()
  local view = threads.require_current()
  local turns = vim.iter(view.state:turns_where()):rev():totable()
  if #turns == 0 then
    task.fail('There is no prompt to edit.')
  end
  local turn = threads.turn_at_cursor(view) or task.select('Edit which prompt?', turns, text.summary)
  local changed = view.state:turns_where(function(later)
    return later.index >= turn.index and (later.changedFiles or 0) > 0
  end)
  local question = ('From this prompt on, %s changed files.'):format(text.count(#changed, 'turn'))
  local reverting = #changed > 0 and task.confirm(question, 'Revert those changes', 'Keep them')
  documents.flush()
  local edited = connection.request('turn/edit', { threadId = view.id, turnId = turn.id, revert = reverting })
  if edited.reverted then
    revert.report(edited.reverted, 'Reverted')
  end
  threads.open(edited.thread.id).prompt:restore(edited.prompt, edited.thread.cwd)
  open.enter(edited.thread.id)
end

---Write the thread to a file, or show it in a new buffer.
---@async
---@param call threadhost.Call
function M.export(call)
  local view = threads.require_current()
  local name = call.text and call.text:gsub('\\(.)', '%1')
  local path = name and name ~= 'json' and files.absolute(vim.fs.normalize(name), vim.fn.getcwd())
  if path and vim.uv.fs_stat(path) and not call.bang then
    task.fail(('%s exists. :Threadhost! export overwrites it.'):format(name))
  end
  local format = name and ('.' .. name):find('%.json$') and 'json' or 'markdown'
  local exported = connection.request('thread/export', { threadId = view.id, format = format }).text
  if path then
    local file, err = io.open(path, 'wb')
    file = file or task.fail(err)
    assert(file:write(exported))
    assert(file:close())
    task.notify('Wrote ' .. name)
  else
    vim.cmd('tabnew')
    vim.api.nvim_buf_set_lines(0, 0, -1, true, text.lines((exported:gsub('\n$', ''))))
    vim.bo.modeline, vim.bo.modified, vim.bo.filetype = false, false, format
  end
end

---@async
function M.delete()
  local thread = threads.require_current().state.thread
  local keep, remove = 'Delete', 'Delete, and remove its worktree with any work in it'
  local choices = thread.worktree and { keep, remove, 'Cancel' } or { keep, 'Cancel' }
  local choice = task.select(('Delete "%s"?'):format(text.shorten(text.title(thread), 60)), choices)
  if choice ~= 'Cancel' then
    local kept =
      connection.request('thread/delete', { threadId = thread.id, removeWorktree = choice == remove }).keptWorktree
    threads.close(thread.id)
    if kept then
      task.notify('Its worktree holds work or is in use, and was left: ' .. kept)
    end
  end
end

return M
