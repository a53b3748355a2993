-- Commands that answer approvals and questions.
local answers = require('threadhost.ui.answers')
local attention = require('threadhost.attention')
local connection = require('threadhost.connection')
local form = require('threadhost.actions.form')
local task = require('threadhost.task')
local text = require('threadhost.text')
local threads = require('threadhost.threads')

local M = {}

---@async
---@param thread_id string
---@param entry protocol.Question
---@return table? content
local function fill_in(thread_id, entry)
  if entry.mode ~= 'url' then
    return form.fill(thread_id, entry)
  elseif not entry.url:find('^https?://') then
    task.fail('Only http and https links are opened.')
  end
  local _, err = vim.ui.open(entry.url)
  if err and not task.confirm('No browser could be started. Open ' .. entry.url, 'I have opened it') then
    task.fail()
  end
end

---@async
---@param view threadhost.View
---@param entry protocol.Entry
---@param choice? threadhost.Answer|string For a question, its action. By default the user picks
function M.respond(view, entry, choice)
  local params = { threadId = view.id, entryId = entry.id }
  if entry.kind == 'permission' then
    ---@cast entry protocol.Permission
    local answer = choice
      or task.select(text.shorten(entry.title, 200), answers.offered(entry), function(item)
        return item.label
      end)
    params.optionId, params.saveRules = answer.optionId, answer.saveRules
    local reason = answer.reason == true and vim.trim(task.input('Tell the agent why:')) or answer.reason
    params.reason = reason ~= '' and reason or nil
  else
    params.action = choice or 'accept'
    params.content = params.action == 'accept' and fill_in(view.id, entry --[[@as protocol.Question]]) or nil
  end
  if not connection.request(entry.kind .. '/respond', params).accepted then
    task.notify('That request is no longer open.')
  end
  if threads.views[view.id] and #view.state:pending() <= 1 then
    view.conversation:to_end()
  end
end

---The request under the cursor, or else the oldest of those that the user can see best. Codex makes several at once.
---@param view threadhost.View
---@return protocol.Entry?
local function pending(view)
  local here = vim.api.nvim_get_current_buf() == view.conversation.buf
  local target = here and select(2, view.conversation:at(vim.fn.line('.')))
  if target and target.entry then
    return target.entry
  end
  local waiting, partly_visible = view.state:pending(), nil
  for _, entry in ipairs(waiting) do
    local visible, first = view.conversation:on_screen(entry)
    if first then
      return entry
    end
    partly_visible = partly_visible or (visible and entry or nil)
  end
  return partly_visible or waiting[1]
end

---Show what waits, in this thread or another of this folder, and pick an answer.
---@async
function M.answer()
  local current = threads.current()
  local waiting = current and pending(current) and current or attention.threads('waiting')[1]
  local view = threads.show((waiting or task.fail('Nothing is waiting.')).id)
  local entry = pending(view) or task.fail('Nothing is waiting.')
  local line = view.conversation:line_of(entry.turnId, entry.id)
  if line and not view.conversation:on_screen(entry) then
    vim.fn.win_execute(vim.fn.bufwinid(view.conversation.buf), ('normal! %dGzt'):format(line))
  end
  vim.cmd.redraw()
  M.respond(view, entry)
end

---Allow or deny once. "Always" is never chosen for the user, and nothing is allowed that is off the screen.
---@async
---@param allow boolean
---@param reason? string|true For a denial. If true, the user is asked for it
function M.decide(allow, reason)
  local view = threads.require_current()
  local entry = pending(view) or task.fail('Nothing is waiting.')
  if allow and not view.conversation:on_screen(entry) then
    M.answer()
    return
  elseif entry.kind == 'question' then
    M.respond(view, entry, allow and 'accept' or 'decline')
    return
  end
  local option = answers.first(entry --[[@as protocol.Permission]], allow and 'allow_once' or 'reject_once')
  M.respond(view, entry, option and { label = option.name, optionId = option.optionId, reason = reason })
end

return M
