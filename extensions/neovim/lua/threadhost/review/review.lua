-- One open review of a turn's, a thread's or a branch's changes.
local Tab = require('threadhost.review.tab')
local comments = require('threadhost.comments')
local connection = require('threadhost.connection')
local files = require('threadhost.files')
local jump = require('threadhost.jump')
local marks = require('threadhost.comments.marks')
local placing = require('threadhost.review.comments')
local revert = require('threadhost.review.revert')
local task = require('threadhost.task')
local text = require('threadhost.text')

---@class threadhost.Review
---@field view threadhost.View
---@field scope 'turn'|'thread'|'branch'
---@field changes protocol.Changes
---@field tab threadhost.Tab
---@field shown integer
---@field private loading? boolean
---@field private stale? boolean
local Review = {}
Review.__index = Review

---@async
---@param thread_id string
---@param scope 'turn'|'thread'|'branch'
---@param turn_id? string
---@return protocol.Changes
local function fetch(thread_id, scope, turn_id)
  if scope == 'turn' then
    return connection.request('turn/changes', { threadId = thread_id, turnId = turn_id })
  end
  return scope == 'thread' and connection.request('thread/changes', { threadId = thread_id })
    or connection.request('worktree/changes', { threadId = thread_id })
end

---For example `Turn 2: Fix the parser`. The host may choose a turn that is not loaded here.
---@param view threadhost.View
---@param scope 'turn'|'thread'|'branch'
---@param changes protocol.Changes|protocol.Reverted
---@return string
function Review.title(view, scope, changes)
  local thread, turn = view.state.thread, view.state.turns[changes.turnId]
  if scope == 'branch' then
    return ('Branch %s against %s'):format(thread.worktree.branch, thread.worktree.base or 'its start')
  elseif not changes.turnIndex then
    return 'Thread: ' .. text.title(thread)
  end
  return ('Turn %d%s'):format(changes.turnIndex + 1, turn and ': ' .. text.summary(turn) or '')
end

---The middle line of a hunk, on the after side.
---@param hunk protocol.Hunk
---@return integer
local function middle(hunk)
  local first, count = hunk.header:match('%+(%d+),?(%d*)')
  return (tonumber(first) or 1) + math.floor(((tonumber(count) or 1) - 1) / 2)
end

---@param file protocol.FileDiff
---@return string
function Review:note(file)
  local drafts = #vim.tbl_filter(function(comment)
    return comment.path == file.path
  end, marks.drafts(self.view.id))
  local notes = { file.reverted and (file.reverted == 'all' and 'reverted' or 'partly reverted') }
  notes[#notes + 1] = drafts > 0 and text.count(drafts, 'comment') or nil
  return table.concat(notes, ', ')
end

function Review:annotate()
  local file = self.changes.files[self.shown]
  placing.draw(self)
  self.tab:list(self.changes, function(listed)
    return self:note(listed)
  end)
  self.tab:mark(vim
    .iter(file and file.hunks or {})
    :map(function(hunk)
      return (hunk.reverted or file.reverted == 'all') and middle(hunk) or nil
    end)
    :totable())
end

---@async
---@param position integer
---@param stay? boolean Leave the list's cursor where it is
function Review:show(position, stay)
  local file = self.changes.files[position] or { path = 'none', binary = false }
  self.shown = position
  local params, versions = { threadId = self.view.id, path = file.path }, {}
  if self.changes.files[position] and not file.binary then
    params.turnId = self.changes.turnId
    versions = self.scope == 'branch' and connection.request('worktree/file', params)
      or connection.request('turn/file', params)
  end
  if self.shown == position and self.tab:is_open() then
    self.tab:diff(file, versions)
    self:annotate()
    if not stay then
      vim.api.nvim_win_set_cursor(self.tab.wins.list, { position, 0 })
    end
  end
end

---Fetch the changes again, one request at a time.
---@async
function Review:refresh()
  self.stale = true
  if self.loading then
    return
  end
  self.loading = true
  ---@async
  local failure = task.try(function()
    while self.stale and self.tab:is_open() do
      self.stale = false
      local changes = fetch(self.view.id, self.scope, self.changes.turnId)
      local path = (self.changes.files[self.shown] or {}).path
      local position = vim.iter(ipairs(changes.files)):find(function(_, file)
        return file.path == path
      end) or 1
      self.changes = changes
      self:show(position, position == self.shown)
    end
  end)
  self.loading = false
  if failure and failure.code ~= 'disconnected' then
    error(failure)
  end
end

---@return integer? position That of the file under the cursor, if the cursor is in the list
function Review:listed()
  if vim.api.nvim_get_current_win() == self.tab.wins.list then
    return self.changes.files[vim.fn.line('.')] and vim.fn.line('.') or task.fail('There is no file on this line.')
  end
end

---The file under the cursor in the list, or else the one that is shown.
---@return protocol.FileDiff
function Review:file()
  return self.changes.files[self:listed() or self.shown] or task.fail('There are no changes.')
end

---The lines of the diff that the cursor is on, or that are selected. Ends Visual mode.
---@return { path: string, side: 'before'|'after', line: integer, endLine: integer }
function Review:selection()
  local here, other = vim.fn.line('.'), vim.fn.line('v')
  vim.cmd('normal! \27')
  local side = vim.api.nvim_get_current_win() == self.tab.wins.before and 'before' or 'after'
  return { path = self:file().path, side = side, line = math.min(here, other), endLine = math.max(here, other) }
end

---@param params table
---@return protocol.PreviewParams
function Review:revert_params(params)
  if self.scope == 'branch' then
    task.fail("Changes are reverted in a turn's review, or in `:Threadhost review thread`.")
  end
  local scope = { threadId = self.view.id, turnId = self.changes.turnId, all = self.scope == 'thread' or nil }
  return vim.tbl_extend('error', params, scope)
end

---Revert the file under the cursor in the list, or the change under it in the diff.
---@async
function Review:revert_here()
  local file = self:file()
  local whole = self:listed() or file.binary or file.status ~= 'modified'
  local lines = self:selection()
  if whole then
    revert.run(self:revert_params({ paths = { file.path } }))
  else
    revert.apply(self:revert_params({ lines = { lines } }), true)
  end
end

---@async
function Review:revert_all()
  revert.run(self:revert_params({}), function()
    return ('Revert %s?'):format(Review.title(self.view, self.scope, self.changes))
  end)
end

---@async
function Review:undo()
  revert.undo(self.view.id)
end

---Comment on the cursor's line or the selection, or edit the draft that is there.
---@async
---@param call? threadhost.Call
function Review:comment(call)
  if self:listed() then
    task.fail('Comment on a line of the diff below.')
  end
  local lines = self:selection()
  if call and call.first then
    lines.line, lines.endLine = call.first, call.last
  end
  local existing = vim.iter(placing.placed(self)):find(function(item)
    local within = item.side == lines.side and item.line <= lines.line and lines.endLine <= item.endLine
    return within and item.comment.status == 'draft'
  end)
  if existing and not (call and call.text) then
    comments.edit(existing.comment, true)
    return
  elseif self.scope == 'branch' and lines.side == 'before' then
    task.fail("In a branch's review, comment on the right side.")
  end
  local params = vim.tbl_extend('error', lines, { threadId = self.view.id, turnId = self.changes.turnId })
  params.side = self.scope == 'branch' and 'current' or lines.side
  comments.add(params, call and call.text)
end

---@async
function Review:go_to_file()
  local file = self:file()
  local line = not self:listed() and vim.fn.line('.', self.tab.wins.after) or nil
  self.tab:leave()
  jump.to(files.absolute(file.path, self.changes.root), line)
end

---@return threadhost.Key[]
function Review:keys()
  ---@async
  ---@param by integer
  local function step(_, by)
    self:show((self.shown + by - 1) % math.max(1, #self.changes.files) + 1)
  end
  ---@async
  local function show_listed()
    self:show(self:listed() or task.fail())
    vim.api.nvim_set_current_win(self.tab.wins.after)
  end
  ---@param method function
  ---@param argument? any
  ---@return function
  local function run(method, argument)
    return function()
      task.run(method, self, argument)
    end
  end
  return {
    { '<CR>', run(show_listed), 'Show the file under the cursor in the list' },
    { '<Tab>', run(step, 1), 'Next file' },
    { '<S-Tab>', run(step, -1), 'Previous file' },
    { 'c', run(self.comment), 'Comment on this line or the selection, or edit its comment', { 'n', 'x' } },
    { 'C', '<Cmd>Threadhost comments<CR>', 'List the unsent comments' },
    { 'S', '<Cmd>Threadhost submit<CR>', 'Send the comments to the agent' },
    { 'r', run(self.revert_here), 'Revert this change or the selected ones; in the list, this file', { 'n', 'x' } },
    { 'R', run(self.revert_all), 'Revert everything that is listed' },
    { 'u', run(self.undo), 'Undo the last revert' },
    { 'gf', run(self.go_to_file), 'Go to the file itself' },
    { 'q', run(self.close), 'Close the review' },
  }
end

function Review:close()
  self.tab:close()
end

---@async
---@param view threadhost.View
---@param scope 'turn'|'thread'|'branch'
---@param turn_id? string
---@return threadhost.Review
function Review.open(view, scope, turn_id)
  local changes = fetch(view.id, scope, turn_id)
  if #changes.files == 0 then
    local nothing = ('The %s changed no files.'):format(scope)
    task.fail(table.concat(vim.list_extend({ nothing }, Tab.warnings(changes)), '\n'))
  end
  local review = setmetatable({ view = view, scope = scope, changes = changes, shown = 1 }, Review)
  local hint = 'c comment  S send  ' .. (changes.revertible and 'r revert  ' or '') .. '<Tab> next  g? keys'
  review.tab = Tab.new(view.id, Review.title(view, scope, changes), hint, review:keys())
  return review
end

return Review
