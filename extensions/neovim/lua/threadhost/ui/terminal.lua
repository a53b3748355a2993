-- The bell and the title of the terminal that Neovim runs in.
local config = require('threadhost.config')
local text = require('threadhost.text')

local M = {}

local saved ---@type { title: boolean, titlestring: string, ours: string }? The user's options, while ours are set

function M.bell()
  if not config.values.bell or #vim.api.nvim_list_uis() == 0 then
    return
  elseif vim.api.nvim_ui_send then
    vim.api.nvim_ui_send('\a')
  else
    vim.api.nvim_chan_send(vim.v.stderr, '\a') -- Neovim 0.11
  end
end

---@param title? string None gives the user's own title back
function M.set_title(title)
  if saved and vim.o.titlestring == saved.ours then
    vim.o.titlestring, vim.o.title = saved.titlestring, saved.title
  end
  saved = nil
  if title and config.values.title then
    saved = { title = vim.o.title, titlestring = vim.o.titlestring, ours = text.escape_for_bar(title) }
    vim.o.titlestring, vim.o.title = saved.ours, true
  end
end

return M
