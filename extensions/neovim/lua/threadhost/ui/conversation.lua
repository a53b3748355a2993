-- A thread's conversation buffer. Only what changed is written, so marks, folds and the cursor stay put.
local layout = require('threadhost.ui.layout')
local scratch = require('threadhost.ui.scratch')
local text = require('threadhost.text')

local namespace = vim.api.nvim_create_namespace('threadhost.conversation')

---@class threadhost.Drawn A block as it is in the buffer
---@field part threadhost.Part
---@field row integer From 0
---@field count integer
---@field chunks integer How many of the entry's appended pieces it shows
---@field fold? integer
---@field open? table<integer, boolean> By window, whether the user had opened the fold
---@field target? threadhost.Target
---@field targets table<integer, threadhost.Target>

---@class threadhost.Conversation
---@field buf integer
---@field private state threadhost.State
---@field private parts threadhost.Part[]
---@field private revision integer That of the state when `parts` was made
---@field private drawn table<string, threadhost.Drawn>
local Conversation = {}
Conversation.__index = Conversation

---@param state threadhost.State
---@param name string
---@return threadhost.Conversation
function Conversation.new(state, name)
  local buf = scratch.create(name)
  vim.bo[buf].undolevels = -1
  -- A buffer always has one line; the heading takes its place.
  local drawn = { top = { part = {}, row = 0, count = 1, chunks = 0, targets = {} } }
  local self = setmetatable({ buf = buf, state = state, drawn = drawn }, Conversation)
  vim.api.nvim_create_autocmd('BufWinEnter', {
    buffer = buf,
    callback = function()
      self:refold(vim.api.nvim_get_current_win())
    end,
  })
  self:draw()
  return self
end

---Create a block's fold. It is manual, as Neovim does not update other kinds while the user types in the prompt.
---@param win integer
---@param drawn threadhost.Drawn
---@param open? boolean
local function fold(win, drawn, open)
  if drawn.fold and drawn.count > drawn.fold and vim.wo[win].foldmethod == 'manual' then
    local range = ('%d,%d'):format(drawn.row + drawn.fold, drawn.row + drawn.count)
    vim.fn.win_execute(win, open and { range .. 'fold', range .. 'foldopen' } or range .. 'fold')
  end
end

---@param win integer
---@param drawn threadhost.Drawn
---@return boolean
local function unfolded(win, drawn)
  local line = drawn.fold and drawn.count > drawn.fold and drawn.row + drawn.fold
  return line
      and vim.api.nvim_win_call(win, function()
        return vim.fn.foldlevel(line) > 0 and vim.fn.foldclosed(line) == -1
      end)
    or false
end

---Recreate a window's folds.
---@param win integer
function Conversation:refold(win)
  scratch.set_window_options(
    win,
    { foldmethod = 'manual', foldenable = true, foldlevel = 0, foldminlines = 1, foldtext = '' }
  )
  vim.fn.win_execute(win, 'normal! zE')
  for _, drawn in pairs(self.drawn) do
    fold(win, drawn)
  end
end

---Delete a block, which is the one sure way to be rid of its fold, and note how each window showed it.
---@private
---@param drawn threadhost.Drawn
---@param wins integer[]
---@param views table<integer, vim.fn.winsaveview.ret> Those of the windows whose cursor this moves
function Conversation:delete(drawn, wins, views)
  local stop = drawn.row + drawn.count
  drawn.open = {}
  for _, win in ipairs(wins) do
    local view = vim.api.nvim_win_call(win, vim.fn.winsaveview)
    drawn.open[win] = unfolded(win, drawn)
    views[win] = views[win] or (view.lnum > drawn.row and view.lnum <= stop and view or nil)
  end
  vim.api.nvim_buf_clear_namespace(self.buf, namespace, drawn.row, stop)
  vim.api.nvim_buf_set_lines(self.buf, drawn.row, stop, true, {})
  drawn.count = 0
end

---@private
---@param drawn threadhost.Drawn
---@param block threadhost.Block
---@param wins integer[]
function Conversation:replace(drawn, block, wins)
  local row, stop = drawn.row, drawn.row + drawn.count
  vim.api.nvim_buf_clear_namespace(self.buf, namespace, row, stop)
  local old, same = vim.api.nvim_buf_get_lines(self.buf, row, stop, true), 0
  while old[same + 1] and old[same + 1] == block.lines[same + 1] do
    same = same + 1
  end
  if same < math.max(drawn.count, #block.lines) then
    vim.api.nvim_buf_set_lines(self.buf, row + same, stop, true, vim.list_slice(block.lines, same + 1))
  end
  for number, group in pairs(block.groups) do
    local mark = { end_col = #block.lines[number], hl_group = group }
    vim.api.nvim_buf_set_extmark(self.buf, namespace, row + number - 1, 0, mark)
  end
  drawn.count, drawn.fold, drawn.target, drawn.targets = #block.lines, block.fold, block.target, block.targets
  for _, win in ipairs(wins) do
    fold(win, drawn, drawn.open and drawn.open[win])
  end
end

---@private
---@param drawn threadhost.Drawn
---@param entry protocol.Entry
function Conversation:append(drawn, entry)
  local added = table.concat(entry.chunks, '', drawn.chunks + 1)
  local lines = text.lines(entry.kind == 'thought' and added:gsub('\n', '\n> ') or added)
  local last = drawn.row + drawn.count - 1
  vim.api.nvim_buf_set_text(self.buf, last, -1, last, -1, lines)
  drawn.count = drawn.count + #lines - 1
end

---Whether a window is to keep showing the end: the user has not gone up to read.
---@param win integer
---@return boolean
local function is_at_end(win)
  local last = vim.fn.line('$', win)
  if win ~= vim.api.nvim_get_current_win() then
    return vim.fn.line('.', win) == last or vim.fn.line('w$', win) == last
  end
  return vim.fn.line('.') == last or vim.fn.foldclosedend('.') == last
end

---@param buf integer
---@return [integer, integer] position The last line's number and length
local function end_of(buf)
  local count = vim.api.nvim_buf_line_count(buf)
  return { count, vim.api.nvim_buf_get_offset(buf, count) - vim.api.nvim_buf_get_offset(buf, count - 1) }
end

---@param part threadhost.Part
---@return integer
local function chunks(part)
  return part.entry and part.entry.chunks and #part.entry.chunks or 0
end

---@param drawn? threadhost.Drawn
---@param part threadhost.Part
---@return boolean
local function outdated(drawn, part)
  return not drawn
    or drawn.part.source ~= part.source
    or drawn.part.variant ~= part.variant
    or (not part.streaming and chunks(part) > drawn.chunks)
end

---Bring the buffer up to date with the state.
function Conversation:draw()
  local old_parts = self.parts or {}
  if self.revision ~= self.state.revision then
    self.parts, self.revision = layout.parts(self.state), self.state.revision
  end
  local parts, wins = self.parts, vim.fn.win_findbuf(self.buf)
  local following, stale, views, row = vim.tbl_filter(is_at_end, wins), {}, {}, 0
  local depths, old_end = {}, end_of(self.buf)
  for position, part in ipairs(parts) do
    depths[part.key] = part.depth
    -- Lines added just above a fold would become part of it.
    stale[part.key] = outdated(self.drawn[part.key], part) or (part.no_gap and stale[parts[position - 1].key])
  end
  vim.bo[self.buf].modifiable = true
  for position = #old_parts, 1, -1 do
    local key = old_parts[position].key
    -- An entry moves under a subagent's call once it is answered, or is known to belong there.
    local moved = depths[key] ~= old_parts[position].depth
    stale[key] = stale[key] or moved
    if moved or (stale[key] and self.drawn[key].fold) then
      self:delete(self.drawn[key], wins, views)
    end
  end
  for _, part in ipairs(parts) do
    local drawn = self.drawn[part.key] or { count = 0, chunks = 0, targets = {} }
    drawn.row = row
    if stale[part.key] then
      self:replace(drawn, layout.block(part, self.state), wins)
    elseif chunks(part) > drawn.chunks then
      self:append(drawn, part.entry)
    end
    self.drawn[part.key], drawn.part, drawn.chunks = drawn, part, chunks(part)
    row = row + drawn.count
  end
  vim.bo[self.buf].modifiable = false
  for win, view in pairs(views) do
    vim.api.nvim_win_call(win, function()
      vim.fn.winrestview(view)
    end)
  end
  -- With nothing new to follow, the user may be pointing at a word of the last line.
  if not vim.deep_equal(end_of(self.buf), old_end) then
    self:to_end(following)
  end
end

---@param wins? integer[] By default, all that show the buffer
function Conversation:to_end(wins)
  for _, win in ipairs(wins or vim.fn.win_findbuf(self.buf)) do
    vim.api.nvim_win_set_cursor(win, { vim.api.nvim_buf_line_count(self.buf), vim.v.maxcol })
  end
end

---What is on a line.
---@param line integer From 1
---@return protocol.Turn? turn
---@return threadhost.Target? target
function Conversation:at(line)
  for _, drawn in pairs(self.drawn) do
    if line > drawn.row and line <= drawn.row + drawn.count then
      return drawn.part.turn, drawn.targets[line - drawn.row] or drawn.target
    end
  end
end

---Whether this tab page shows any of an entry's lines, and whether it shows the first.
---@param entry protocol.Entry
---@return boolean some
---@return boolean first
function Conversation:on_screen(entry)
  local win, drawn = vim.fn.bufwinid(self.buf), self.drawn[entry.id]
  if win == -1 or not drawn then
    return false, false
  end
  local top, first = vim.fn.line('w0', win), self:line_of(entry.turnId, entry.id)
  local some = first <= vim.fn.line('w$', win) and drawn.row + drawn.count >= top
  return some, some and first >= top
end

---The first line of an entry or a turn that has text.
---@param turn_id string
---@param entry_id? string
---@return integer?
function Conversation:line_of(turn_id, entry_id)
  local drawn = self.drawn[entry_id] or self.drawn['prompt ' .. turn_id]
  return drawn and drawn.row + (drawn.part.no_gap and 1 or 2)
end

return Conversation
