-- The review's tab page: a list of files above, and one file before and after, in diff mode.
local files = require('threadhost.files')
local revert = require('threadhost.review.revert')
local scratch = require('threadhost.ui.scratch')
local text = require('threadhost.text')

local namespace = vim.api.nvim_create_namespace('threadhost.review')
local LETTERS = { added = 'A', modified = 'M', deleted = 'D' }
local GROUPS = { added = 'ThreadhostAdded', deleted = 'ThreadhostRemoved' }

---@class threadhost.Tab
---@field page integer
---@field wins table<'list'|'before'|'after', integer>
---@field private keys threadhost.Key[]
---@field private thread_id string
---@field private origin integer
---@field private shown? { path: string, versions: protocol.FileVersions }
local Tab = {}
Tab.__index = Tab

---@private
---@param name string
---@param lines string[]
---@return integer buf
function Tab:buffer(name, lines)
  local buf = scratch.create(('review/%d/%s'):format(self.page, name))
  vim.bo[buf].bufhidden = 'wipe'
  vim.b[buf].threadhost_thread = self.thread_id
  scratch.fill(buf, lines)
  scratch.map(buf, self.keys)
  return buf
end

---@param thread_id string
---@param title string
---@param hint string
---@param keys threadhost.Key[]
---@return threadhost.Tab
function Tab.new(thread_id, title, hint, keys)
  local self = setmetatable({ keys = keys, thread_id = thread_id, origin = vim.api.nvim_get_current_win() }, Tab)
  vim.cmd('stopinsert | tabnew')
  vim.bo.bufhidden, vim.bo.buflisted = 'wipe', false
  self.page = vim.api.nvim_get_current_tabpage()
  local after, bar = vim.api.nvim_get_current_win(), text.bar(title, hint, 'ThreadhostMuted')
  local before = vim.api.nvim_open_win(0, false, { split = 'left', win = after })
  local list = vim.api.nvim_open_win(self:buffer('files', {}), false, { split = 'above', win = -1 })
  self.wins = { list = list, before = before, after = after }
  scratch.set_window_options(
    list,
    { cursorline = true, wrap = false, winfixheight = true, foldenable = false, winbar = bar }
  )
  for _, win in pairs(self.wins) do
    vim.api.nvim_create_autocmd('WinClosed', {
      pattern = tostring(win),
      once = true,
      callback = vim.schedule_wrap(function()
        self:close()
      end),
    })
  end
  return self
end

---@return boolean
function Tab:is_open()
  return vim.iter(vim.tbl_values(self.wins)):all(vim.api.nvim_win_is_valid)
end

function Tab:close()
  local here = vim.api.nvim_get_current_tabpage() == self.page
  for _, win in pairs(self.wins) do
    if vim.api.nvim_win_is_valid(win) and #vim.api.nvim_list_wins() > 1 then
      vim.api.nvim_win_close(win, true)
    end
  end
  if here then
    self:leave()
  end
end

---Go back to where the review was opened.
function Tab:leave()
  if vim.api.nvim_win_is_valid(self.origin) then
    vim.api.nvim_set_current_win(self.origin)
  end
end

---@param changes protocol.Changes
---@return string[]
function Tab.warnings(changes)
  local skipped = vim.tbl_filter(function(path)
    return not changes.unrestorable[path]
  end, changes.skipped)
  local lines = { #skipped > 0 and 'Too large to track: ' .. table.concat(skipped, ', ') or nil }
  return vim.list_extend(lines, revert.warnings(changes))
end

---@param changes protocol.Changes
---@param note fun(file: protocol.FileDiff): string
function Tab:list(changes, note)
  local lines, groups = {}, {}
  for number, file in ipairs(changes.files) do
    local hunks = file.diff:match('\n@@.*') or ''
    local size = file.binary and 'binary'
      or file.tooLong and 'long'
      or ('+%d -%d'):format(select(2, hunks:gsub('\n%+', '')), select(2, hunks:gsub('\n%-', '')))
    lines[number] = vim.trim(('%s %s  %s  %s'):format(LETTERS[file.status], text.one_line(file.path), size, note(file)))
    groups[number] = file.reverted == 'all' and 'ThreadhostMuted' or GROUPS[file.status]
  end
  lines[1] = lines[1] or 'No changes.'
  for _, warning in ipairs(Tab.warnings(changes)) do
    table.insert(lines, '! ' .. text.one_line(warning))
    groups[#lines] = 'ThreadhostWaiting'
  end
  local buf = vim.api.nvim_win_get_buf(self.wins.list)
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  scratch.fill(buf, lines)
  for number, group in pairs(groups) do
    vim.api.nvim_buf_set_extmark(buf, namespace, number - 1, 0, { end_col = #lines[number], hl_group = group })
  end
  vim.api.nvim_win_set_height(self.wins.list, math.min(#lines, 8) + 1)
end

---Show a file. If it is the one that is shown, the cursor stays where it is.
---@param file { path: string, binary: boolean }
---@param versions protocol.FileVersions
function Tab:diff(file, versions)
  local old = self.shown
  self.shown = { path = file.path, versions = versions }
  if vim.deep_equal(old, self.shown) then
    return
  end
  local view = old and old.path == file.path and vim.api.nvim_win_call(self.wins.after, vim.fn.winsaveview)
  local crlf = {}
  for _, side in ipairs({ 'before', 'after' }) do
    crlf[side] = (versions[side] or ''):find('\r\n') ~= nil
  end
  for _, side in ipairs({ 'before', 'after' }) do
    local win, body = self.wins[side], file.binary and '' or versions[side] or ''
    local lines = text.lines((body:gsub('\n$', '')))
    local buf = view and vim.api.nvim_win_get_buf(win) or self:buffer(side .. '/' .. file.path, {})
    scratch.fill(buf, lines)
    local note = file.binary and 'binary'
      or not versions[side] and 'no file'
      or crlf.before ~= crlf.after and (crlf[side] and 'CRLF' or 'LF')
    vim.api.nvim_win_call(win, function()
      vim.cmd('diffoff')
      vim.api.nvim_win_set_buf(win, buf)
      vim.bo[buf].filetype = vim.filetype.match({ filename = files.absolute(file.path, '/'), buf = buf }) or ''
      vim.wo[win][0].winbar = (' %s: %%<%s'):format(
        side,
        text.escape_for_bar(file.path .. (note and (' (%s)'):format(note) or ''))
      )
    end)
  end
  vim.fn.win_execute(self.wins.before, 'diffthis')
  vim.fn.win_execute(self.wins.after, { 'diffthis', 'silent! normal! gg]c[c' } --[[@as string]])
  if view then
    vim.api.nvim_win_call(self.wins.after, function()
      vim.fn.winrestview(view)
    end)
  end
end

---Say which hunks of the shown file have been reverted.
---@param lines integer[] A line of each, on the after side
function Tab:mark(lines)
  local buf = vim.api.nvim_win_get_buf(self.wins.after)
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  for _, line in ipairs(lines) do
    local row = math.max(1, math.min(line, vim.api.nvim_buf_line_count(buf))) - 1
    vim.api.nvim_buf_set_extmark(
      buf,
      namespace,
      row,
      0,
      { virt_text = { { ' reverted ', 'ThreadhostWaiting' } }, virt_text_pos = 'right_align' }
    )
  end
end

return Tab
