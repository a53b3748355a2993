-- The two windows, in a tab page, that show a thread: its conversation above its prompt.
local config = require('threadhost.config')
local files = require('threadhost.files')
local scratch = require('threadhost.ui.scratch')

local M = {}

local FILETYPES = { conversation = 'threadhost', prompt = 'threadhost-prompt' }

---@param role 'conversation'|'prompt'
---@param tab? integer
---@return integer?
function M.window(role, tab)
  return vim.iter(vim.api.nvim_tabpage_list_wins(tab or 0)):find(function(win)
    return (vim.w[win].threadhost_shows or {}).role == role
  end)
end

---@param role 'conversation'|'prompt'
---@param buf integer
---@param place vim.api.keyset.win_config
---@return integer win
local function put(role, buf, place)
  local win = M.window(role) or vim.api.nvim_open_win(buf, false, place)
  vim.w[win].threadhost_shows = { role = role, buf = buf }
  vim.api.nvim_win_set_buf(win, buf)
  scratch.set_window_options(win, {
    wrap = true,
    linebreak = true,
    breakindent = true,
    scrolloff = 0,
    foldcolumn = '1',
    conceallevel = 0, -- An approval must show every character of its command.
    winfixwidth = true,
    winfixheight = role == 'prompt',
    winhighlight = 'Folded:ThreadhostFold',
    fillchars = 'fold: ,eob: ',
    winbar = ("%%{%%v:lua.require'threadhost.status'.%s_bar()%%}"):format(role),
  })
  -- Last, so that the user's own FileType settings win.
  if vim.bo[buf].filetype == '' then
    vim.api.nvim_win_call(win, function()
      vim.bo[buf].filetype = FILETYPES[role]
    end)
    vim.treesitter.start(buf, 'markdown')
  end
  return win
end

---Show a thread in this tab page. Does not move the focus.
---@param view threadhost.View
function M.show(view)
  local width, shown = config.values.width, vim.fn.bufwinid(view.conversation.buf) ~= -1
  width = math.floor(width < 1 and width * vim.o.columns or width)
  local above = put('conversation', view.conversation.buf, { split = config.values.side, win = -1, width = width })
  put('prompt', view.prompt.buf, { split = 'below', win = above, height = config.values.prompt_height })
  if not shown then
    view.conversation:to_end({ above })
  end
end

---Go to the end of the draft.
---@param insert? boolean
function M.focus(insert)
  vim.api.nvim_set_current_win(assert(M.window('prompt')))
  vim.api.nvim_win_set_cursor(0, { vim.fn.line('$'), vim.v.maxcol })
  if insert then
    vim.cmd('startinsert!')
  end
end

---@param tab? integer
function M.close(tab)
  for role in pairs(FILETYPES) do
    local win = vim.api.nvim_tabpage_is_valid(tab or 0) and M.window(role, tab)
    if win and #vim.api.nvim_list_wins() == 1 then
      vim.w[win].threadhost_shows = nil
      vim.cmd.enew()
    elseif win then
      vim.api.nvim_win_close(win, true)
    end
  end
end

---Close the panel's other window after one has closed.
---@param win integer
function M.closed(win)
  if vim.api.nvim_win_is_valid(win) and vim.w[win].threadhost_shows then
    local tab = vim.api.nvim_win_get_tabpage(win)
    vim.schedule(function()
      if vim.api.nvim_tabpage_is_valid(tab) and not (M.window('conversation', tab) and M.window('prompt', tab)) then
        M.close(tab)
      end
    end)
  end
end

---Move a file that was opened in the panel, as by `:edit` or a finder, to a window of its own.
function M.move_file_out()
  local win = vim.api.nvim_get_current_win()
  if not (vim.w[win].threadhost_shows and files.path_of(0)) then
    return
  end
  vim.schedule(function()
    local shows = vim.api.nvim_get_current_win() == win and files.path_of(0) and vim.w[win].threadhost_shows
    if shows and vim.api.nvim_buf_is_loaded(shows.buf) then
      local cursor, target = vim.api.nvim_win_get_cursor(win), files.show(vim.api.nvim_win_get_buf(win))
      vim.api.nvim_win_set_buf(win, shows.buf)
      vim.api.nvim_set_current_win(target)
      vim.api.nvim_win_set_cursor(target, cursor)
    end
  end)
end

return M
