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
  open.enter(open.created(connection.request('thread/fork', params).thread))
end

---Fork before a turn, with its prompt as the draft.
---@async
function M.edit()
  local view = threads.require_current()
  local turns = view.state:turns_where(function(turn)
    return turn.origin ~= 'agent'
  end)
  turns = vim.iter(turns):rev():totable()
  if #turns == 0 then
    task.fail('There is no prompt to edit.')
  end
  local turn = threads.turn_at_cursor(view) or task.select('Edit which prompt?', turns, text.summary)
  local changed = view.state:turns_where(function(later)
    return later.index >= turn.index and (later.changedFiles or 0) > 0
  end)
  local preview = #changed > 0
    and view.state.thread.status == 'idle'
    and select(2, task.try(revert.preview, { threadId = view.id, turnId = turn.id, onward = true }))
  local question = ('From this prompt on, %s changed files'):format(text.count(#changed, 'turn'))
  local reverting = false
  if preview and #preview.files > 0 then
    reverting = revert.confirm(question, preview, { 'Revert those changes', 'Keep them' }) ~= 'Keep them'
  elseif
    #changed > 0
    and not preview
    and not task.confirm(question .. ', which cannot be reverted now.', 'Keep them')
  then
    return
  end
  documents.flush()
  local edited = connection.request('turn/edit', { threadId = view.id, turnId = turn.id, revert = reverting })
  if edited.reverted then
    revert.report(edited.reverted)
  end
  threads.open(edited.thread.id).prompt:restore(edited.prompt, edited.thread.cwd)
  open.enter(open.created(edited.thread))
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
  local choices = thread.worktree and not thread.worktree.removed and { keep, remove, 'Cancel' } or { keep, 'Cancel' }
  local choice = task.select(('Delete "%s"?'):format(text.shorten(text.title(thread), 60)), choices)
  if choice ~= 'Cancel' then
    local result = connection.request('thread/delete', { threadId = thread.id, removeWorktree = choice == remove })
    threads.close(thread.id)
    if result.keptReason or result.keptWorktree then
      task.notify(result.keptReason or ('Its worktree was kept: ' .. result.keptWorktree))
    end
  end
end

return M
