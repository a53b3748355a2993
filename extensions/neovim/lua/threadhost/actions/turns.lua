-- Commands that send prompts and stop turns.
local open = require('threadhost.actions.open')
local connection = require('threadhost.connection')
local documents = require('threadhost.documents')
local files = require('threadhost.files')
local mentions = require('threadhost.mentions')
local panel = require('threadhost.ui.panel')
local task = require('threadhost.task')
local text = require('threadhost.text')
local threads = require('threadhost.threads')

local M = {}

---@param call threadhost.Call
---@param cwd string
---@return string
local function mention(call, cwd)
  local path = files.path_of(call.buf) or task.fail('This buffer is not a file.')
  return mentions.format(path, cwd, call.first, call.last)
end

---Name the current file, or a range of it, in the draft.
---@async
---@param call threadhost.Call
function M.add(call)
  mention(call, '/') -- Fails before any thread is made.
  local view = threads.show(open.default())
  view.prompt:add(mention(call, view.state.thread.cwd))
  panel.focus(true)
end

---@async
---@param view threadhost.View
---@param id string Makes the request safe to repeat
---@param prompt protocol.ContentBlock[]
---@param how 'steer'|'queue'|'interrupt'
local function deliver(view, id, prompt, how)
  local running = view.state:turns_where(function(turn)
    return turn.status == 'running'
  end)[1]
  if running and how == 'steer' then
    local params = { threadId = view.id, turnId = running.id, prompt = prompt, steerId = id }
    if connection.request_with_retry('turn/steer', params).outcome == 'queued' then
      task.notify('Queued: it could not join the running turn.')
    end
  else
    local params = { threadId = view.id, turnId = id, prompt = prompt, interrupt = how == 'interrupt' or nil }
    connection.request_with_retry('turn/start', params)
  end
end

---Send the command's text, or else the draft. What could not be sent is left in the draft.
---@async
---@param call threadhost.Call
---@param how 'steer'|'queue'|'interrupt' What to do if a turn is running
function M.send(call, how)
  local view = call.text and threads.show(open.default()) or threads.require_current()
  local prompt, cwd = view.prompt, view.state.thread.cwd
  local message, attachments = call.text or prompt:text(), call.text and {} or prompt.attachments
  if message == '' then
    task.fail('The prompt is empty.')
  end
  message = call.first and ('%s %s'):format(message, mention(call, cwd)) or message
  local blocks = vim.list_extend({ { type = 'text', text = message } }, mentions.blocks(message, cwd))
  local is_retry = prompt.unconfirmed and prompt.unconfirmed.text == message
  local id = is_retry and prompt.unconfirmed.id or text.new_id()
  if not call.text then
    prompt:set('')
    prompt.attachments = {}
  end
  view.conversation:to_end()
  documents.flush()
  local failure = task.try(deliver, view, id, vim.list_extend(blocks, attachments), how)
  prompt.unconfirmed = failure and { text = message, id = id }
  if failure then
    if vim.api.nvim_buf_is_loaded(prompt.buf) then
      prompt:set(vim.trim(message .. '\n\n' .. prompt:text()))
      vim.list_extend(prompt.attachments, attachments)
    else
      vim.fn.setreg('"', message)
    end
    error(failure)
  end
end

---Withdraw the queued turn under the cursor, or else stop the running one or the wait after a usage limit.
---@async
---@param everything boolean Withdraw the whole queue too
function M.stop(everything)
  local view = threads.require_current()
  local turn, held = threads.turn_at_cursor(view), view.state.thread.hold
  local withdrawing = turn and turn.status == 'queued'
  if everything or (held and not withdrawing) then
    if #connection.request_with_retry('thread/cancel', { threadId = view.id }).cancelled == 0 and not held then
      task.fail('No turn is running.')
    end
    return
  end
  if not (turn and withdrawing) then
    turn = view.state:turns_where(function(candidate)
      return candidate.status == 'running' or candidate.status == 'queued'
    end)[1] or task.fail('No turn is running.')
  end
  connection.request_with_retry('turn/cancel', { threadId = view.id, turnId = turn.id })
end

return M
