-- The threads of this workspace that need the user: calls the user to them, and tells the host what has been seen.
local connection = require('threadhost.connection')
local files = require('threadhost.files')
local presence = require('threadhost.presence')
local task = require('threadhost.task')
local terminal = require('threadhost.ui.terminal')
local text = require('threadhost.text')
local threads = require('threadhost.threads')

local M = {}

local KINDS = {
  { name = 'waiting', word = 'waiting', title = 'Needs you', news = 'is waiting (:Threadhost answer)' },
  { name = 'failed', word = 'failed', title = 'Failed', news = 'has failed (:Threadhost next)' },
  { name = 'completed', word = 'finished', title = 'Done', news = 'has finished (:Threadhost next)' },
}

local known = {} ---@type table<string, protocol.Thread> The workspace's threads, open or not
local announced = {} ---@type table<string, string> By thread, the approval or question that was last announced
local reported ---@type protocol.ViewChanged? What the host takes to be on the screen
local marked ---@type protocol.Thread? The thread as it was when it was last marked as seen

---@param thread protocol.Thread
---@return { name: string, word: string, title: string, news: string }?
local function kind_of(thread)
  return vim.iter(KINDS):find(function(kind)
    return kind.name == thread.attention
  end)
end

---`waiting`, `failed` or `finished`, if the thread needs the user.
---@param thread protocol.Thread
---@return string?
function M.word(thread)
  return (kind_of(thread) or {}).word
end

---@param name string
---@param except? string A thread's id
---@return protocol.Thread[]
function M.threads(name, except)
  return vim.tbl_filter(function(thread)
    return thread.attention == name and thread.id ~= except
  end, vim.tbl_values(known))
end

---For example `2 threads waiting, 1 failed`.
---@param except? string A thread's id
---@return string?
function M.summary(except)
  local parts = {}
  for _, kind in ipairs(KINDS) do
    local count = #M.threads(kind.name, except)
    if count > 0 then
      table.insert(parts, ('%s %s'):format(#parts == 0 and text.count(count, 'thread') or count, kind.word))
    end
  end
  return #parts > 0 and table.concat(parts, ', ') or nil
end

---@return string?
local function title()
  for _, kind in ipairs(KINDS) do
    local thread = M.threads(kind.name)[1]
    if thread then
      return ('%s: %s'):format(kind.title, text.shorten(text.title(thread), 60))
    end
  end
end

---Tell the host what is on the screen and whether a person sees it, and bring the title up to date.
function M.update()
  local visible = threads.visible()
  local id = visible and visible.id
  local view = { threadId = id, focused = id and presence.looking() }
  local thread = visible and (known[id] or visible.state.thread)
  if not vim.deep_equal(view, reported) then
    reported = view
    connection.notify('threadhost/view/changed', view)
  end
  local unseen = thread and thread.attention and thread.attention ~= 'waiting'
  if unseen and presence.has_seen() and marked ~= thread and connection.status == 'ready' then
    marked = thread
    task.run(task.try, connection.request, 'thread/seen', { threadId = id })
  end
  terminal.set_title(title())
end

---Ring and say `message`, as far as the user cannot see the thread.
---@param id string
---@param message string
---@param level? integer
local function call_user(id, message, level)
  local visible = (threads.visible() or {}).id == id
  if not (visible and presence.certain()) then
    terminal.bell()
  end
  if visible then
    presence.doubt()
  else
    task.notify(message, level)
  end
end

---Announce each approval and question of an open thread.
---@param view threadhost.View
function M.drawn(view)
  local pending = view.state.thread.status == 'waiting' and view.state:pending()[1]
  if pending and announced[view.id] ~= pending.id then
    announced[view.id] = pending.id
    local what = text.shorten(pending.title or pending.message or '', math.max(20, vim.v.echospace - 40))
    call_user(view.id, ('%s asks: %s (:Threadhost answer)'):format(view.state.thread.agent, what), vim.log.levels.WARN)
  end
end

---@param thread protocol.Thread
---@return boolean
local function in_workspace(thread)
  local folder = thread.worktree and thread.worktree.repository or thread.cwd
  return threads.views[thread.id] ~= nil or files.below(folder .. '/', vim.fn.getcwd(-1, -1)) ~= nil
end

---Handle a `thread/changed`.
---@param id string
---@param thread? protocol.Thread None if it was deleted
---@return boolean moved Whether a thread of the workspace changed its status
function M.changed(id, thread)
  local old, new = known[id] or { status = 'idle' }, thread and in_workspace(thread) and thread or nil
  local kind = new and new.attention ~= old.attention and kind_of(new)
  known[id] = new
  -- An open thread's requests are announced by `drawn`, which can say what is asked.
  if new and kind and not (kind.name == 'waiting' and threads.views[id]) then
    local message = ('"%s" %s'):format(text.shorten(text.title(new), 30), kind.news)
    call_user(id, message, kind.name ~= 'completed' and vim.log.levels.WARN or nil)
  end
  M.update()
  return old.status ~= (new and new.status or 'idle')
end

---Load what needed the user before this connection, or before the current directory changed.
---@async
function M.load()
  local listed = connection.request('thread/list', { cwd = vim.fn.getcwd(-1, -1), attentionFirst = true }).threads
  known, reported = {}, nil
  for _, view in pairs(threads.views) do
    known[view.id] = view.state.thread
  end
  for _, thread in ipairs(listed) do
    known[thread.id] = thread
  end
  M.update()
  vim.cmd('redrawstatus!')
end

return M
