-- A floating window in which to write a few lines, such as a comment or a commit message.
local scratch = require('threadhost.ui.scratch')
local task = require('threadhost.task')
local text = require('threadhost.text')

local M = {}

local WIDTH, MIN_HEIGHT, MAX_HEIGHT = 76, 3, 12

---@class threadhost.Composing
---@field title string
---@field verb string What accepting does, such as `save`
---@field default? string
---@field at_cursor? boolean

---@param buf integer
---@param options threadhost.Composing
---@return integer win
local function open_window(buf, options)
  local width = math.min(WIDTH, vim.o.columns - 4)
  local height = math.max(MIN_HEIGHT, math.min(vim.api.nvim_buf_line_count(buf) + 1, MAX_HEIGHT))
  local place = options.at_cursor and { relative = 'cursor', row = 1, col = 0 }
    or { relative = 'editor', row = (vim.o.lines - height) / 2 - 2, col = (vim.o.columns - width) / 2 }
  local win = vim.api.nvim_open_win(
    buf,
    true,
    vim.tbl_extend('error', place, {
      width = width,
      height = height,
      style = 'minimal',
      border = 'rounded',
      title = (' %s '):format(text.shorten(options.title, width - 2)),
      footer = (' ^S %s  q cancel '):format(options.verb),
      footer_pos = 'right',
    })
  )
  scratch.set_window_options(win, { wrap = true, linebreak = true, winfixbuf = true, winbar = '' })
  return win
end

---Let the user write, and give the text to `accept`. If that fails, the window stays, so that nothing is lost.
---Closing the window ends the task.
---@async
---@param options threadhost.Composing
---@param accept? async fun(body: string)
---@return string
function M.write(options, accept)
  local buf = scratch.temporary('text')
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, text.lines(options.default or ''))
  local win = open_window(buf, options)
  local resume ---@type fun(body?: string)
  local function submit()
    resume(vim.trim(table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), '\n')))
  end
  local function close()
    if vim.api.nvim_win_is_valid(win) then
      vim.cmd('stopinsert')
      vim.api.nvim_win_close(win, true)
    end
  end
  scratch.map(buf, { { '<CR>', submit, 'Accept' }, { '<C-s>', submit, 'Accept' }, { 'q', close, 'Cancel' } })
  vim.keymap.set('i', '<C-s>', '<Esc><C-s>', { buffer = buf, remap = true })
  vim.api.nvim_create_autocmd('BufWipeout', {
    buffer = buf,
    callback = vim.schedule_wrap(function()
      resume()
    end),
  })
  if not options.default then
    vim.cmd('startinsert')
  end
  while vim.api.nvim_buf_is_valid(buf) do
    local body = task.await(function(done)
      resume = done
    end) or task.fail()
    local failure = accept and task.try(accept, body)
    if not failure then
      close()
      return body
    end
    task.run(error, failure)
  end
  return task.fail()
end

return M
