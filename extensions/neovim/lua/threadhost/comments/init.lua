-- Commands that write, list and send comments on a thread's changes.
local composer = require('threadhost.ui.composer')
local connection = require('threadhost.connection')
local documents = require('threadhost.documents')
local files = require('threadhost.files')
local jump = require('threadhost.jump')
local marks = require('threadhost.comments.marks')
local task = require('threadhost.task')
local text = require('threadhost.text')
local threads = require('threadhost.threads')

local M = {}

---Called after a thread's comments have changed. Set by bootstrap.lua.
---@type fun(thread_id: string)
M.on_change = nil

---@param thread_id string
---@param comments protocol.Comment[]
function M.changed(thread_id, comments)
  marks.by_thread[thread_id] = #comments > 0 and comments or nil
  for buf in pairs(files.buffers()) do
    marks.draw_in_file(buf)
  end
  threads.redraw(thread_id)
  M.on_change(thread_id)
end

---@async
---@param thread_id string
function M.load(thread_id)
  documents.flush()
  M.changed(thread_id, connection.request('comment/list', { threadId = thread_id }).comments)
end

---Load the comments of each thread that has drafts in the workspace, or had comments before this connection.
---@async
function M.load_all()
  local ids = vim.deepcopy(marks.by_thread)
  for _, comment in ipairs(connection.request('comment/list', {}).comments) do
    ids[comment.threadId] = {}
  end
  for id in pairs(ids) do
    if task.try(M.load, id) then
      M.changed(id, {})
    end
  end
end

---@param path string
---@param lines { line: integer, endLine: integer }
---@return string
local function place(path, lines)
  return ('%s:%d%s'):format(path, lines.line, lines.endLine > lines.line and '-' .. lines.endLine or '')
end

---@async
---@param comment protocol.Comment
local function delete(comment)
  connection.request('comment/delete', { threadId = comment.threadId, commentId = comment.id })
end

---@async
---@param comment protocol.Comment
---@param at_cursor? boolean
function M.edit(comment, at_cursor)
  local title = 'Edit the comment; no text deletes it'
  ---@async
  composer.write({ title = title, verb = 'save', default = comment.text, at_cursor = at_cursor }, function(body)
    if body == '' then
      delete(comment)
    else
      connection.request('comment/edit', { threadId = comment.threadId, commentId = comment.id, text = body })
    end
  end)
end

---@async
---@param params { threadId: string, path: string, line: integer, endLine: integer, side: string, turnId?: string }
---@param body? string By default the user writes it in a window
function M.add(params, body)
  ---@async
  ---@param written string
  local function save(written)
    if written ~= '' then
      documents.flush()
      connection.request('comment/add', vim.tbl_extend('error', params, { text = written }))
    end
  end
  if body then
    save(body)
  else
    local title = 'Comment on ' .. place(vim.fs.basename(params.path), params)
    composer.write({ title = title, verb = 'save', at_cursor = true }, save)
  end
end

---Comment on lines of a file as it is now, or edit the draft that is there.
---@async
---@param call threadhost.Call
function M.write_in_file(call)
  local path = files.path_of(call.buf) or task.fail('Comment in a review, or in a file.')
  local view, line = threads.require_current(), call.first or vim.fn.line('.')
  M.load(view.id)
  local existing = not (call.first or call.text)
    and vim.iter(marks.drafts_in(call.buf)):find(function(comment)
      return comment.current.line <= line and line <= comment.current.endLine
    end)
  if existing then
    M.edit(existing, true)
  else
    M.add({ threadId = view.id, path = path, line = line, endLine = call.last or line, side = 'current' }, call.text)
  end
end

---Send all of a thread's drafts as one prompt.
---@async
---@param view threadhost.View
---@param opening? string
function M.send(view, opening)
  documents.flush()
  connection.request_with_retry('comment/send', { threadId = view.id, text = opening, turnId = text.new_id() })
end

---Pick a draft, and go to it, edit it or delete it.
---@async
function M.pick()
  local view = threads.require_current()
  M.load(view.id)
  local drafts = marks.drafts(view.id)
  if #drafts == 0 then
    task.fail('This thread has no unsent comments. Write one with c in a review.')
  end
  local comment = task.select('Comments', drafts, function(item)
    local note = item.outdated and ' (its lines are gone)' or ''
    return ('%s%s: %s'):format(place(item.path, item.current or item), note, text.shorten(item.text, 100))
  end)
  local actions = vim.list_extend({ comment.current and 'Go to it' or nil }, { 'Edit it', 'Delete it' })
  local action = task.select(text.shorten(comment.text, 70), actions)
  if action == 'Go to it' then
    jump.to(comment.file, comment.current.line)
  elseif action == 'Edit it' then
    M.edit(comment)
  else
    delete(comment)
  end
end

return M
