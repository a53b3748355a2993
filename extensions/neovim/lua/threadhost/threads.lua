-- The threads that are open in this editor, each subscribed to for as long as its conversation buffer is loaded.
local Conversation = require('threadhost.ui.conversation')
local Prompt = require('threadhost.ui.prompt')
local State = require('threadhost.state')
local abridged = require('threadhost.abridged')
local connection = require('threadhost.connection')
local documents = require('threadhost.documents')
local panel = require('threadhost.ui.panel')
local task = require('threadhost.task')

local M = {}

---@class threadhost.View
---@field id string
---@field state threadhost.State
---@field conversation threadhost.Conversation
---@field prompt threadhost.Prompt
---@field dirty? boolean

---@type table<string, threadhost.View>
M.views = {}

---Called after a view has been drawn. Set by bootstrap.lua.
---@type fun(view: threadhost.View)
M.drawn = nil

---Called after a view has been put in the panel. Set by bootstrap.lua.
---@type fun(view: threadhost.View)
M.shown = nil

local last_id ---@type string?

---The params for a page that is small, however large its thread.
---@param id string
---@param more? table
---@return table
local function small_page(id, more)
  return vim.tbl_extend('error', { threadId = id, splitTurns = true, abridge = true }, more or {})
end

---Draw once for all the batches that arrive together.
---@param view threadhost.View
local function draw_soon(view)
  if not view.dirty then
    view.dirty = true
    vim.schedule(function()
      view.dirty = nil
      if M.views[view.id] == view then
        view.conversation:draw()
        M.drawn(view)
      end
    end)
  end
end

---Draw a thread again, if it is open, for a change that came with no event.
---@param id string
function M.redraw(id)
  local view = M.views[id]
  if view then
    view.state.revision = view.state.revision + 1
    draw_soon(view)
  end
end

---Remove a thread from this editor. It goes on in the host.
---@param id string
function M.close(id)
  local view = M.views[id]
  if not view then
    return
  end
  M.views[id] = nil
  documents.track_all()
  if connection.status == 'ready' then
    task.run(task.try, connection.request, 'thread/unsubscribe', { threadId = id })
  end
  vim.schedule(function()
    for _, buf in ipairs({ view.conversation.buf, view.prompt.buf }) do
      if vim.api.nvim_buf_is_valid(buf) then
        vim.api.nvim_buf_delete(buf, { force = true })
      end
    end
  end)
end

---@param snapshot protocol.Page
---@return threadhost.View
local function add(snapshot)
  local id, state = snapshot.thread.id, State.new(snapshot)
  local short = id:sub(1, 8)
  local name = vim.iter(M.views):any(function(other)
    return vim.startswith(other, short)
  end) and id or short
  local view = { id = id, state = state, conversation = Conversation.new(state, name), prompt = Prompt.new(id, name) }
  M.views[id] = view
  for _, buf in ipairs({ view.conversation.buf, view.prompt.buf }) do
    vim.b[buf].threadhost_thread = id
    vim.api.nvim_create_autocmd('BufUnload', {
      buffer = buf,
      callback = function()
        if M.views[id] == view and vim.v.exiting == vim.NIL then
          M.close(id)
        end
      end,
    })
  end
  require('threadhost.ui.keys').map(view)
  documents.track_all()
  draw_soon(view)
  return view
end

---@async
---@param id string
---@return threadhost.View
function M.open(id)
  if not M.views[id] then
    local snapshot = connection.request_with_retry('thread/subscribe', small_page(id))
    if M.views[id] then -- Opened twice at once; the events continue from this reply.
      M.views[id].state:catch_up(snapshot)
    end
    return M.views[id] or add(snapshot)
  end
  return M.views[id]
end

---Open a thread in this tab page's panel. Does not move the focus.
---@async
---@param id string
---@return threadhost.View
function M.show(id)
  local view = M.open(id)
  if vim.fn.getcmdwintype() ~= '' then
    task.fail('A thread cannot be shown while the command-line window is open.')
  end
  panel.show(view)
  last_id = id
  M.shown(view)
  return view
end

---Catch up from each cursor, on a new connection.
function M.resume()
  for id, view in pairs(M.views) do
    task.run(function()
      local failure, snapshot =
        task.try(connection.request, 'thread/subscribe', small_page(id, { afterSeq = view.state.seq }))
      if not failure then
        view.state:catch_up(snapshot)
        draw_soon(view)
      elseif failure.code ~= 'disconnected' then
        M.close(id)
        error(failure)
      end
    end)
  end
end

---@param batch protocol.Batch
function M.apply(batch)
  local view = M.views[batch.threadId]
  if view then
    view.state:apply(batch)
    draw_soon(view)
  end
end

---Load the page before those that are here.
---@async
---@param view threadhost.View
function M.load_history(view)
  view.state:add_history(connection.request('thread/history', small_page(view.id, view.state.older)))
  view.conversation:draw()
end

---Load the long text that an entry came without.
---@async
---@param view threadhost.View
---@param entry protocol.Entry
function M.load_text(view, entry)
  local whole = abridged.with_text(view.id, entry)
  if view.state.entries[entry.id] == entry then
    M.apply({ threadId = view.id, seq = view.state.seq, events = { { type = 'entry', entry = whole } } })
  end
end

---The thread that this tab page shows.
---@return threadhost.View?
function M.visible()
  for _, win in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
    local view = M.views[vim.b[vim.api.nvim_win_get_buf(win)].threadhost_thread]
    if view then
      return view
    end
  end
end

---The thread that a command is about: that of this buffer, else of this tab page, else the last one shown.
---@return threadhost.View?
function M.current()
  return M.views[vim.b.threadhost_thread] or M.visible() or M.views[last_id]
end

---@return threadhost.View
function M.require_current()
  return M.current() or task.fail('No thread is open. Use :Threadhost.')
end

---The turn under the cursor, if the cursor is in the conversation.
---@param view threadhost.View
---@return protocol.Turn?
function M.turn_at_cursor(view)
  return vim.api.nvim_get_current_buf() == view.conversation.buf and view.conversation:at(vim.fn.line('.')) or nil
end

return M
