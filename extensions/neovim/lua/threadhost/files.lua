-- Paths, and the buffers and windows that hold the user's own files.
local config = require('threadhost.config')

local M = {}

---@param path string
---@param folder string
---@return string
function M.absolute(path, folder)
  return vim.fs.normalize(vim.startswith(path, '/') and path or vim.fs.joinpath(folder, path), { expand_env = false })
end

---The part of `path` below `folder`, if it lies there.
---@param path string
---@param folder string
---@return string?
function M.below(path, folder)
  local prefix = folder:gsub('/*$', '/', 1)
  return vim.startswith(path, prefix) and path:sub(#prefix + 1) or nil
end

---@param path string
---@param folder string
---@return string
function M.relative(path, folder)
  return M.below(path, folder) or path
end

---A path and lines for display, such as `src/a.py:3`.
---@param path string
---@param folder string
---@param lines? integer|string
---@return string
function M.label(path, folder, lines)
  return M.relative(path, folder) .. (lines and ':' .. lines or '')
end

---@param path string
---@return boolean
function M.exists(path)
  local stat = vim.uv.fs_stat(path)
  return stat ~= nil and stat.type == 'file'
end

---The file that a loaded buffer edits, if any.
---@param buf integer
---@return string?
function M.path_of(buf)
  local name = vim.api.nvim_buf_is_loaded(buf) and vim.bo[buf].buftype == '' and vim.api.nvim_buf_get_name(buf)
  return name and vim.startswith(name, '/') and name or nil
end

---@return table<integer, string> paths By buffer
function M.buffers()
  local paths = {}
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    paths[buf] = M.path_of(buf)
  end
  return paths
end

---@param path string
---@return integer?
function M.buffer_of(path)
  local real = vim.uv.fs_realpath(path)
  for buf, name in pairs(M.buffers()) do
    if name == path or (real and vim.uv.fs_realpath(name) == real) then
      return buf
    end
  end
end

---Load a file without showing it.
---@param path string
---@return integer buf
function M.load(path)
  local buf, shortmess = vim.fn.bufadd(path), vim.o.shortmess
  vim.o.shortmess = shortmess .. 'A' -- Another Neovim's swap file must not raise a dialog.
  local ok, err = pcall(vim.fn.bufload, buf)
  vim.o.shortmess = shortmess
  assert(ok, err)
  return buf
end

---@param buf integer
---@return string
function M.line_end(buf)
  return ({ unix = '\n', dos = '\r\n', mac = '\r' })[vim.bo[buf].fileformat]
end

---A buffer's text, with the line ends of its file.
---@param buf integer
---@return string
function M.text(buf)
  local line_end = M.line_end(buf)
  local text = table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), line_end)
  -- Only the byte count tells an empty file from one with a single empty line.
  if text == '' and vim.api.nvim_buf_call(buf, vim.fn.wordcount).bytes == 0 then
    return ''
  end
  return vim.bo[buf].endofline and text .. line_end or text
end

---@type integer?
local last_window

---Note the window that the user is leaving, so that it is known while the panel has the focus.
function M.remember_window()
  last_window = M.path_of(0) and vim.api.nvim_get_current_win() or last_window
end

---@param win integer?
---@return boolean
local function is_editing_window(win)
  if not (win and vim.api.nvim_win_is_valid(win)) then
    return false
  end
  local buf = vim.api.nvim_win_get_buf(win)
  return (vim.bo[buf].buftype == '' or vim.b[buf].threadhost_copy == true)
    and vim.api.nvim_win_get_config(win).relative == ''
    and not vim.wo[win].winfixbuf
    and not vim.w[win].threadhost_shows
end

---The window in this tab page where the user last edited, or could.
---@return integer?
function M.window()
  local wins = vim.api.nvim_tabpage_list_wins(0)
  local last = vim.list_contains(wins, last_window) and last_window or vim.fn.win_getid(vim.fn.winnr('#'))
  return vim.iter(vim.list_extend({ vim.api.nvim_get_current_win(), last }, wins)):find(is_editing_window)
end

---Show a buffer beside the panel. Does not move the focus.
---@param buf integer
---@param line? integer
---@param win? integer By default one that shows it already, or the one that the user last edited in
---@return integer win
function M.show(buf, line, win)
  vim.bo[buf].buflisted = true
  win = win or is_editing_window(vim.fn.bufwinid(buf)) and vim.fn.bufwinid(buf) or M.window()
  if win then
    vim.api.nvim_win_call(win, function()
      vim.cmd("normal! m'")
    end)
    vim.api.nvim_win_set_buf(win, buf)
  else
    local side = config.values.side == 'left' and 'right' or 'left'
    win = vim.api.nvim_open_win(buf, false, { split = side, win = -1 })
  end
  if line then
    vim.api.nvim_win_set_cursor(win, { math.max(1, math.min(line, vim.api.nvim_buf_line_count(buf))), 0 })
    vim.api.nvim_win_call(win, function()
      vim.cmd('normal! ^zvzz')
    end)
  end
  return win
end

return M
