-- The review of a turn's or a thread's changes.
local Tab = require('threadhost.review.tab')
local connection = require('threadhost.connection')
local files = require('threadhost.files')
local revert = require('threadhost.review.revert')
local task = require('threadhost.task')
local text = require('threadhost.text')

local M = {}

---@class threadhost.Review
---@field view threadhost.View
---@field changes protocol.Changes With no `turnId` for the whole thread
---@field tab threadhost.Tab
---@field shown integer
---@field reverts { id: string, paths: string[], hunk?: string }[] Made here, and not undone
local Review = {}
Review.__index = Review

---The first and last line of a hunk on one side.
---@param hunk protocol.Hunk
---@param side 'before'|'after'
---@return integer
---@return integer
local function line_range(hunk, side)
  local first, count = hunk.header:match(side == 'before' and '%-(%d+),?(%d*)' or '%+(%d+),?(%d*)')
  first = math.max(1, tonumber(first) or 1)
  return first, first + math.max(1, tonumber(count) or 1) - 1
end

---@param file protocol.FileDiff
---@return protocol.Hunk[] hunks Those that have been reverted
---@return boolean whole
function Review:reverted(file)
  local ids = {}
  for _, done in ipairs(self.reverts) do
    if vim.list_contains(done.paths, file.path) then
      ids[done.hunk or 'all'] = true
    end
  end
  local hunks = vim.tbl_filter(function(hunk)
    return ids.all or ids[hunk.id] or false
  end, file.hunks)
  return hunks, ids.all or (#hunks > 0 and #hunks == #file.hunks)
end

function Review:annotate()
  if not self.tab:is_open() then
    return
  end
  self.tab:list(self.changes, function(file)
    local hunks, whole = self:reverted(file)
    return whole and 'reverted' or #hunks > 0 and ('%d of %d hunks reverted'):format(#hunks, #file.hunks) or nil
  end)
  self.tab:mark(vim.tbl_map(function(hunk)
    local first, last = line_range(hunk, 'after')
    return math.floor((first + last) / 2)
  end, (self:reverted(self.changes.files[self.shown]))))
end

---@async
---@param position integer
function Review:show(position)
  local file = self.changes.files[position]
  self.shown = position
  local params = { threadId = self.view.id, turnId = self.changes.turnId, path = file.path }
  local versions = file.binary and {} or connection.request('turn/file', params)
  if self.shown == position and self.tab:is_open() then
    self.tab:diff(file, versions)
    self:annotate()
    vim.api.nvim_win_set_cursor(self.tab.wins.list, { position, 0 })
  end
end

---@return integer? position That of the file under the cursor, if the cursor is in the list
function Review:listed()
  if vim.api.nvim_get_current_win() == self.tab.wins.list then
    return self.changes.files[vim.fn.line('.')] and vim.fn.line('.') or task.fail('There is no file on this line.')
  end
end

---@async
---@param path? string
---@param hunk? string
function Review:revert(path, hunk)
  local turn_id, paths = self.changes.turnId, path and not hunk and { path } or nil
  local result = turn_id
      and revert.turn({ threadId = self.view.id, turnId = turn_id, paths = paths, hunks = hunk and { hunk } })
    or revert.thread(self.view.id, paths)
  self.reverts[#self.reverts + 1] = result.revertId and { id = result.revertId, paths = result.reverted, hunk = hunk }
  self:annotate()
end

---Revert the file under the cursor in the list, or the hunk under it in the diff.
---@async
function Review:revert_here()
  local file = self.changes.files[self:listed() or self.shown]
  if self:listed() or #file.hunks == 0 then
    return self:revert(file.path)
  elseif not self.changes.turnId then
    task.fail("A hunk is reverted in its own turn's review. Here, r in the list reverts the file.")
  end
  local side, line = vim.api.nvim_get_current_win() == self.tab.wins.before and 'before' or 'after', vim.fn.line('.')
  local hunk = vim.iter(file.hunks):find(function(candidate)
    local first, last = line_range(candidate, side)
    return first <= line and line <= last
  end) or task.fail('There is no change here. ]c goes to the next.')
  self:revert(file.path, hunk.id)
end

---@async
function Review:undo()
  local last = self.reverts[#self.reverts]
  local result = revert.undo(self.view.id, last and last.id)
  if last then
    last.paths = result.conflicts
    self.reverts[#self.reverts] = #last.paths > 0 and last or nil
  end
  self:annotate()
end

function Review:go_to_file()
  local file = self.changes.files[self:listed() or self.shown]
  local line = not self:listed() and vim.fn.line('.', self.tab.wins.after) or nil
  self.tab:leave()
  files.jump(files.absolute(file.path, self.changes.root), line)
end

---@return threadhost.Key[]
function Review:keys()
  ---@async
  ---@param by integer
  local function step(_, by)
    self:show((self.shown + by - 1) % #self.changes.files + 1)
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
    { 'r', run(self.revert_here), 'Revert this hunk, or in the list this file' },
    { 'R', run(self.revert), 'Revert everything that is listed' },
    { 'u', run(self.undo), 'Undo the last revert' },
    { 'gf', run(self.go_to_file), 'Go to the file itself' },
    { 'q', run(self.close), 'Close the review' },
  }
end

function Review:close()
  self.tab:close()
end

---For example `Turn 2: Fix the parser`. The host may choose a turn that is not loaded here.
---@param view threadhost.View
---@param changes protocol.Changes
---@return string
local function title_of(view, changes)
  if not changes.turnId then
    return 'Thread: ' .. text.title(view.state.thread)
  end
  local turn = view.state.turns[changes.turnId]
  return ('Turn %d%s'):format(changes.turnIndex + 1, turn and ': ' .. text.summary(turn) or '')
end

---@async
---@param view threadhost.View
---@param changes protocol.Changes
local function open(view, changes)
  if #changes.files == 0 then
    local nothing = ('The %s changed no files.'):format(changes.turnId and 'turn' or 'thread')
    task.fail(table.concat(vim.list_extend({ nothing }, Tab.warnings(changes)), '\n'))
  end
  local review = setmetatable({ view = view, changes = changes, shown = 1, reverts = {} }, Review)
  review.tab = Tab.new(view.id, title_of(view, changes), review:keys())
  review:show(1)
end

---@async
---@param view threadhost.View
---@param turn? protocol.Turn By default the host's choice
function M.open_turn(view, turn)
  open(view, connection.request('turn/changes', { threadId = view.id, turnId = turn and turn.id }))
end

---@async
---@param view threadhost.View
function M.open_thread(view)
  open(view, connection.request('thread/changes', { threadId = view.id }))
end

---Revert a turn with no review.
---@async
---@param view threadhost.View
---@param turn? protocol.Turn By default the host's choice
---@param confirm boolean Whether to ask first
function M.revert_turn(view, turn, confirm)
  local params = { threadId = view.id, turnId = turn and turn.id }
  if confirm then
    local changes = connection.request('turn/changes', params)
    params.turnId = changes.turnId
    if not task.confirm(('Revert the changes of "%s"?'):format(title_of(view, changes)), 'Revert') then
      return
    end
  end
  revert.turn(params)
end

return M
