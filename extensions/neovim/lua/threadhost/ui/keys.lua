-- The keys of the conversation and prompt buffers.
local panel = require('threadhost.ui.panel')
local scratch = require('threadhost.ui.scratch')
local task = require('threadhost.task')

local M = {}

---@param view threadhost.View
function M.map(view)
  local function activate()
    task.run(require('threadhost.actions.activate').run, view)
  end
  local function write()
    panel.show(view)
    panel.focus(true)
  end
  ---@param step integer
  ---@return function
  local function to_prompt(step)
    return function()
      local order, line = view.state:order(), vim.fn.line('.')
      for position = step > 0 and 1 or #order, step > 0 and #order or 1, step do
        local start = view.conversation:line_of(order[position].turn)
        if start and (start - line) * step > 0 then
          return vim.api.nvim_win_set_cursor(0, { start, 0 })
        end
      end
    end
  end
  local shared = {
    { 'ga', '<Cmd>Threadhost allow<CR>', 'Allow the waiting call' },
    { 'gd', '<Cmd>Threadhost deny<CR>', 'Deny the waiting call' },
    { 'gD', '<Cmd>Threadhost! deny<CR>', 'Deny it, and say why' },
    { 'gA', '<Cmd>Threadhost answer<CR>', 'Pick an answer to the waiting approval or question' },
    { 'gb', '<Cmd>Threadhost branch<CR>', "Review, land, update or discard the worktree's branch" },
    { '<C-c>', '<Cmd>Threadhost stop<CR>', 'Stop the turn' },
  }
  scratch.map(
    view.conversation.buf,
    vim.list_extend({
      { '<CR>', activate, 'Go to the file, take the choice, or open the fold' },
      { 'i', write, 'Write a prompt' },
      { ']]', to_prompt(1), 'Next prompt' },
      { '[[', to_prompt(-1), 'Previous prompt' },
      { 'D', '<Cmd>Threadhost review<CR>', "Review this turn's changes" },
      { 'c', '<Cmd>Threadhost edit<CR>', "Edit this turn's prompt, in a fork" },
      { 'q', '<Cmd>Threadhost toggle<CR>', 'Close the panel' },
    }, shared)
  )
  scratch.map(
    view.prompt.buf,
    vim.list_extend({
      { '<CR>', '<Cmd>Threadhost steer<CR>', 'Send; during a turn, steer it' },
      { '<C-s>', '<Esc><Cmd>Threadhost steer<CR>', 'Send', 'i' },
      { '<C-q>', '<Cmd>Threadhost send<CR>', 'Send once the running turn has ended' },
      { '<C-q>', '<Esc><Cmd>Threadhost send<CR>', 'Send once the running turn has ended', 'i' },
      { 'g<CR>', '<Cmd>Threadhost interrupt<CR>', 'Stop the running turn, and send' },
    }, shared)
  )
end

return M
