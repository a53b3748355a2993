-- A window at the bottom for what does not fit a picker's one line: a list of files, or a command's output, then choices.
local scratch = require('threadhost.ui.scratch')
local task = require('threadhost.task')
local text = require('threadhost.text')

local namespace = vim.api.nvim_create_namespace('threadhost.report')

---@class threadhost.Report
---@field buf integer
---@field private win integer
---@field private origin integer
---@field private length integer In lines
---@field private open_line? boolean The last line is output that may go on
local Report = {}
Report.__index = Report

---Open the window, and go to it.
---@param title string
---@return threadhost.Report
function Report.new(title)
  local self = setmetatable({ origin = vim.api.nvim_get_current_win(), length = 0 }, Report)
  self.buf = scratch.temporary('report')
  vim.bo[self.buf].modifiable = false
  vim.cmd('stopinsert')
  local sizes, others = vim.fn.winrestcmd(), vim.api.nvim_tabpage_list_wins(0)
  self.win = vim.api.nvim_open_win(self.buf, true, { split = 'below', win = -1, height = 3 })
  vim.api.nvim_create_autocmd('WinClosed', {
    pattern = tostring(self.win),
    once = true,
    -- Neovim would give all of this window's lines to the prompt above it.
    callback = vim.schedule_wrap(function()
      if vim.deep_equal(others, vim.api.nvim_tabpage_list_wins(0)) then
        vim.cmd(sizes)
      end
    end),
  })
  scratch.set_window_options(self.win, {
    wrap = true,
    linebreak = true,
    winfixheight = true,
    winfixbuf = true,
    foldenable = false,
    statusline = ' ',
  })
  self:set_title(title)
  for _, key in ipairs({ 'q', '<Esc>' }) do
    self:map(key, function()
      self:close()
    end)
  end
  vim.bo[self.buf].filetype = 'threadhost-report'
  return self
end

---@param title string
function Report:set_title(title)
  vim.api.nvim_win_call(self.win, function()
    vim.wo[0][0].winbar = text.bar(title, 'q close', 'ThreadhostMuted')
  end)
end

---@param key string
---@param action function
function Report:map(key, action)
  vim.keymap.set('n', key, action, { buffer = self.buf, nowait = true })
end

---@return boolean
function Report:is_open()
  return vim.api.nvim_win_is_valid(self.win)
end

function Report:close()
  local here = vim.api.nvim_get_current_win() == self.win
  if self:is_open() then
    vim.api.nvim_win_close(self.win, true)
  end
  if here and vim.api.nvim_win_is_valid(self.origin) then
    vim.api.nvim_set_current_win(self.origin)
  end
end

---@private
---@param row integer Lines from here on are replaced
---@param lines string[]
function Report:write(row, lines)
  vim.bo[self.buf].modifiable = true
  vim.api.nvim_buf_set_lines(self.buf, row, -1, true, lines)
  vim.bo[self.buf].modifiable = false
  self.length = row + #lines
  local most = math.floor(vim.o.lines / 2)
  local height = self.length < most and vim.api.nvim_win_text_height(self.win, {}).all + 1 or most
  vim.api.nvim_win_set_height(self.win, math.min(height, most))
  vim.api.nvim_win_set_cursor(self.win, { self.length, 0 })
end

---@param body string
---@param group? string
function Report:text(body, group)
  if self:is_open() then
    local row, lines = self.length, text.lines(body)
    self:write(row, lines)
    self.open_line = false
    local mark = { end_row = self.length - 1, end_col = #lines[#lines], hl_group = group }
    vim.api.nvim_buf_set_extmark(self.buf, namespace, row, 0, mark)
  end
end

---Add a piece of a command's output.
---@param piece string
function Report:output(piece)
  if self:is_open() then
    local before = self.open_line and vim.api.nvim_buf_get_lines(self.buf, -2, -1, true)[1] or ''
    local lines = text.lines(text.without_colours(before .. piece))
    local row = self.length - (self.open_line and 1 or 0)
    self.open_line = lines[#lines] ~= ''
    self:write(row, self.open_line and lines or vim.list_slice(lines, 1, math.max(1, #lines - 1)))
  end
end

---Let the user take one of `choices`, by its number or with <CR>, and close the window. Closing it ends the task.
---@async
---@param choices string[]
---@param from_top? boolean Leave the cursor on the first line, so that a long text is read from its start
---@return string
function Report:choose(choices, from_top)
  self:text('')
  local before = self.length
  for number, choice in ipairs(choices) do
    self:text(('%d. %s'):format(number, choice), 'ThreadhostChoice')
  end
  local fits = vim.api.nvim_win_text_height(self.win, {}).all < vim.api.nvim_win_get_height(self.win)
  vim.api.nvim_win_call(self.win, function()
    vim.fn.winrestview({ lnum = from_top and not fits and 1 or before + 1, topline = (fits or from_top) and 1 or nil })
  end)
  local choice = task.await(function(done)
    for number, label in ipairs(choices) do
      self:map(tostring(number), function()
        done(label)
      end)
    end
    self:map('<CR>', function()
      if choices[vim.fn.line('.') - before] then
        done(choices[vim.fn.line('.') - before])
      end
    end)
    vim.api.nvim_create_autocmd('BufWipeout', {
      buffer = self.buf,
      callback = vim.schedule_wrap(function()
        done()
      end),
    })
  end)
  self:close()
  return choice or task.fail()
end

return Report
