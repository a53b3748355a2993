-- The status line and the panel's window bars.
local attention = require('threadhost.attention')
local connection = require('threadhost.connection')
local settings = require('threadhost.settings')
local text = require('threadhost.text')
local threads = require('threadhost.threads')

local M = {}

local QUIET_SECONDS = 15
local GROUPS = { running = 'ThreadhostRunning', waiting = 'ThreadhostWaiting' }

local redraw_timer ---@type uv.uv_timer_t?

---@param state threadhost.State
---@return string
local function activity(state)
  local thread = state.thread
  if connection.status ~= 'ready' then
    return 'reconnecting'
  end
  local label = thread.activity or thread.status ---@type string
  local queued = 0
  if label == 'running' and os.time() - math.max(thread.lastActivityAt, thread.updatedAt) >= QUIET_SECONDS then
    label = 'running, quiet for ' .. text.since(thread.lastActivityAt)
  elseif thread.retry then
    label = 'retrying' .. text.attempt(thread.retry)
  elseif thread.hold then
    label = 'usage limit'
  end
  if #(thread.background or {}) > 0 then
    label = ('%s, %s'):format(label, text.count(#thread.background, 'job'))
  end
  for _, turn in pairs(state.turns) do
    queued = queued + (turn.status == 'queued' and 1 or 0)
  end
  return queued > 0 and ('%s, %d queued'):format(label, queued) or label
end

---The status line's text, such as `claude: running, 1 queued`.
---@return string
function M.line()
  local view, parts = threads.current(), {}
  if view then
    local thread = view.state.thread
    local unseen = thread.status == 'idle' and view ~= threads.visible() and attention.word(thread)
    parts[1] = ('%s: %s'):format(thread.agent, unseen or activity(view.state))
  end
  parts[#parts + 1] = attention.summary(view and view.id)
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
  local usage = thread.usage
  if usage and usage.used and (usage.size or 0) > 0 then
    table.insert(label, ('%d%% of context'):format(100 * usage.used / usage.size))
  end
  label[#label + 1] = text.cost(thread)
  -- Last, as it is the longest, and a narrow bar is cut at its end.
  for _, option in ipairs(thread.options) do
    label[#label + 1] = option.category == 'model' and settings.value_name(option) or nil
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
  local hint = pending and (pending.kind == 'question' and 'gA answer' or 'ga allow  gd deny  gD say why  gA more')
    or (thread.status == 'running' and (thread.steerable and '^S steer  ^Q queue  ^C stop' or '^C stop') or 'g? keys')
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

return M
