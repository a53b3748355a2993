-- The status line, the panel's window bars, and notifications about threads that need the user.
local connection = require('threadhost.connection')
local files = require('threadhost.files')
local settings = require('threadhost.settings')
local task = require('threadhost.task')
local text = require('threadhost.text')
local threads = require('threadhost.threads')

local M = {}

local QUIET_SECONDS = 15
local GROUPS = { running = 'ThreadhostRunning', waiting = 'ThreadhostWaiting' }

local statuses = {} ---@type table<string, string> Of this folder's threads, open or not
local announced = {} ---@type table<string, string> By thread, the approval or question that was last announced
local redraw_timer ---@type uv.uv_timer_t?

---@param state threadhost.State
---@return string
local function activity(state)
  local thread = state.thread
  if connection.status ~= 'ready' then
    return 'reconnecting'
  end
  local label, queued = thread.activity or thread.status, 0
  if label == 'running' and os.time() - math.max(thread.lastActivityAt, thread.updatedAt) >= QUIET_SECONDS then
    label = 'running, quiet for ' .. text.since(thread.lastActivityAt)
  end
  for _, turn in pairs(state.turns) do
    queued = queued + (turn.status == 'queued' and 1 or 0)
  end
  return queued > 0 and ('%s, %d queued'):format(label, queued) or label
end

---The status line's text, such as `claude: running, 1 queued`.
---@return string
function M.line()
  local view, parts, others = threads.current(), {}, 0
  if view then
    parts[1] = ('%s: %s'):format(view.state.thread.agent, activity(view.state))
  end
  for id, status in pairs(statuses) do
    others = others + (status == 'waiting' and id ~= (view and view.id) and 1 or 0)
  end
  parts[#parts + 1] = others > 0 and text.count(others, 'thread') .. ' waiting' or nil
  return table.concat(parts, '; ')
end

---@return string
function M.conversation_bar()
  local view = threads.views[vim.b.threadhost_thread]
  if not view then
    return ''
  end
  local thread = view.state.thread
  local who = thread.agent .. (thread.worktree and (' [%s]'):format(thread.worktree.branch) or '')
  local left = ('%s: %s'):format(who, text.title(thread))
  return text.bar(left, activity(view.state), GROUPS[thread.status] or 'ThreadhostMuted')
end

---@param thread protocol.Thread
---@return string[]
local function details(thread)
  local label = { settings.mode_name(thread) }
  for _, option in ipairs(thread.options) do
    label[#label + 1] = option.category == 'model' and settings.value_name(option) or nil
  end
  local usage = thread.usage
  if usage and usage.used and (usage.size or 0) > 0 then
    table.insert(label, ('%d%% of context'):format(100 * usage.used / usage.size))
  end
  if usage and usage.cost then
    table.insert(label, ('%.2f %s'):format(usage.cost.amount, usage.cost.currency))
  end
  return label
end

---@return string
function M.prompt_bar()
  local view = threads.views[vim.b.threadhost_thread]
  if not view then
    return ''
  end
  local thread, attachments = view.state.thread, #view.prompt.attachments
  local pending = thread.status == 'waiting' and view.state:pending()[1]
  local hint = pending and (pending.kind == 'question' and 'gA answer' or 'ga allow  gd deny  gA more')
    or (thread.status == 'running' and '^C stop' or 'g? keys')
  local label = vim.list_extend({ attachments > 0 and text.count(attachments, 'attachment') or nil }, details(thread))
  return text.bar(table.concat(label, ' · '), hint, pending and 'ThreadhostWaiting' or nil)
end

---Redraw the bars; and while the current thread runs, again each second, to update its quiet time.
function M.redraw()
  vim.cmd('redrawstatus!')
  local view = threads.current()
  if view and view.state.thread.status == 'running' and not redraw_timer then
    redraw_timer = vim.defer_fn(function()
      redraw_timer = nil
      M.redraw()
    end, 1000)
  end
end

---@param view threadhost.View
function M.drawn(view)
  local pending = view.state.thread.status == 'waiting' and view.state:pending()[1]
  if pending and announced[view.id] ~= pending.id then
    announced[view.id] = pending.id
    if view ~= threads.visible() then
      local what = text.shorten(pending.title or pending.message or '', math.max(20, vim.v.echospace - 40))
      task.notify(('%s asks: %s (:Threadhost answer)'):format(view.state.thread.agent, what), vim.log.levels.WARN)
    end
  end
  M.redraw()
  vim.api.nvim_exec_autocmds('User', { pattern = 'ThreadhostChanged', modeline = false, data = view.state.thread })
end

---Handle a `thread/changed`.
---@param id string
---@param thread? protocol.Thread None if it was deleted
---@return boolean moved Whether a thread of this folder changed its status
function M.changed(id, thread)
  local folder = thread and (thread.worktree and thread.worktree.repository or thread.cwd)
  local in_workspace = thread and (threads.views[id] or files.below(folder .. '/', vim.fn.getcwd()))
  local old, new = statuses[id], thread and in_workspace and thread.status ~= 'idle' and thread.status or nil
  statuses[id] = new
  if thread and old ~= new then
    local title = text.shorten(text.title(thread), 30)
    if new == 'waiting' and not threads.views[id] then
      task.notify(('"%s" is waiting (:Threadhost answer)'):format(title), vim.log.levels.WARN)
    elseif not new and threads.views[id] and threads.views[id] ~= threads.visible() then
      task.notify(('"%s" has finished'):format(title))
    end
    M.redraw()
  end
  return old ~= new
end

---The id of some thread of this folder that waits for a person.
---@return string?
function M.waiting()
  return (vim.iter(statuses):find(function(_, status)
    return status == 'waiting'
  end))
end

---Load the statuses of threads that were busy before this connection.
---@async
function M.load()
  local listed = connection.request('thread/list', { cwd = vim.fn.getcwd() }).threads
  statuses = {}
  for _, thread in ipairs(listed) do
    statuses[thread.id] = thread.status ~= 'idle' and thread.status or nil
  end
  M.redraw()
end

return M
