-- Sending and stopping.
local choosing = require('threadhost.actions.choosing')
local connection = require('threadhost.connection')
local documents = require('threadhost.documents')
local files = require('threadhost.files')
local mentions = require('threadhost.mentions')
local panel = require('threadhost.ui.panel')
local task = require('threadhost.task')
local threads = require('threadhost.threads')

local M = {}

---@param call threadhost.Call
---@param cwd string
---@return string
local function mention(call, cwd)
  local path = files.path_of(call.buf) or task.fail('This buffer is not a file.')
  return mentions.write(path, cwd, call.first, call.last)
end

---Name the current file, or a range of it, in the draft.
---@async
---@param call threadhost.Call
function M.add(call)
  mention(call, '/') -- Fails before any thread is made.
  local view = threads.show(choosing.default())
  view.prompt:add(mention(call, view.state.thread.cwd))
  panel.focus(true)
end

---Send the command's text, or else the draft. What could not be sent is left in the draft.
---@async
---@param call threadhost.Call
---@param interrupt? boolean
function M.send(call, interrupt)
  local view = call.text and threads.show(choosing.default()) or threads.require_current()
  local prompt, cwd = view.prompt, view.state.thread.cwd
  local words, carried = call.text or prompt:text(), call.text and {} or prompt.carried
  if words == '' then
    task.fail('The prompt is empty.')
  end
  words = call.first and ('%s %s'):format(words, mention(call, cwd)) or words
  local blocks = vim.list_extend({ { type = 'text', text = words } }, mentions.blocks(words, cwd))
  local again = prompt.unconfirmed and prompt.unconfirmed.text == words
  local id = again and prompt.unconfirmed.id or vim.text.hexencode(assert(vim.uv.random(12))):lower()
  if not call.text then
    prompt:set('')
    prompt.carried = {}
  end
  view.conversation:to_end()
  documents.flush()
  local params = { threadId = view.id, turnId = id, prompt = vim.list_extend(blocks, carried), interrupt = interrupt }
  local failure = task.try(connection.insist, 'turn/start', params)
  prompt.unconfirmed = failure and { text = words, id = id }
  if failure then
    if vim.api.nvim_buf_is_loaded(prompt.buf) then
      prompt:set(vim.trim(words .. '\n\n' .. prompt:text()))
      vim.list_extend(prompt.carried, carried)
    else
      vim.fn.setreg('"', words)
    end
    error(failure)
  end
end

---Withdraw the queued turn under the cursor, or else stop the running one.
---@async
---@param everything boolean Withdraw the whole queue too
function M.stop(everything)
  local view = threads.require_current()
  local open = view.state:turns_where(function(turn)
    return turn.status == 'running' or turn.status == 'queued'
  end)
  local pointed = threads.turn_at_cursor(view)
  if #open == 0 then
    task.fail('No turn is running.')
  elseif not everything then
    open = { pointed and pointed.status == 'queued' and pointed or open[1] }
  end
  -- Newest first, so that nothing queued starts in between.
  for position = #open, 1, -1 do
    connection.insist('turn/cancel', { threadId = view.id, turnId = open[position].id })
  end
end

return M
