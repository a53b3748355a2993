-- The `open_files` and `show_location` tools.
local files = require('threadhost.files')
local locations = require('threadhost.tools.locations')

---@type table<string, async fun(arguments: table, run: threadhost.ToolRun): string>
local M = {}

local HIGHLIGHT_TIME = 3000
local namespace = vim.api.nvim_create_namespace('threadhost.location')

---The cursor or the selection in a window.
---@param win integer
---@param name string
---@return string
local function describe_cursor(win, name)
  local buf, mode = vim.api.nvim_win_get_buf(win), vim.fn.mode()
  ---@param line integer
  ---@param byte integer From 0
  ---@return integer
  local function column(line, byte)
    return locations.column(vim.fn.getbufoneline(buf, line), byte)
  end
  if win ~= vim.api.nvim_get_current_win() or not mode:find('[vV\22]') then
    local line, byte = unpack(vim.api.nvim_win_get_cursor(win))
    return ('Cursor: %s:%d:%d'):format(name, line, column(line, byte))
  end
  local from, to = vim.fn.getpos('v'), vim.fn.getpos('.')
  local rows = vim.fn.getregionpos(from, to, { type = mode })
  local first, last = rows[1][1], rows[#rows][2]
  local range = ('%d:%d-%d:%d'):format(
    first[2],
    column(first[2], math.max(0, first[3] - 1)),
    last[2],
    column(last[2], last[3])
  )
  return ('Selection: %s:%s\n%s'):format(
    name,
    range,
    locations.truncate_text(table.concat(vim.fn.getregion(from, to, { type = mode }), '\n'))
  )
end

function M.open_files(_, run)
  local win, lines, cursor = files.window(), {}, ''
  for buf, path in pairs(files.buffers()) do
    if vim.bo[buf].buflisted and locations.allowed(path, run) then
      local name, active = locations.name(buf, run), win and vim.api.nvim_win_get_buf(win) == buf
      local notes = vim.list_extend({ active and 'active' or nil }, { vim.bo[buf].modified and 'unsaved' or nil })
      table.insert(lines, name .. (#notes > 0 and (' (%s)'):format(table.concat(notes, ', ')) or ''))
      cursor = win and active and '\n\n' .. describe_cursor(win, name) or cursor
    end
  end
  table.sort(lines)
  return locations.join_lines(lines, 'No open files.') .. cursor
end

---@param buf integer
---@return integer win
local function preview_window(buf)
  local win = vim.iter(vim.api.nvim_tabpage_list_wins(0)):find(function(candidate)
    return vim.wo[candidate].previewwindow
  end)
  if win and win ~= vim.api.nvim_get_current_win() then
    return win
  end
  vim.wo.previewwindow = false
  win = vim.api.nvim_open_win(buf, false, { split = 'above', win = 0 })
  vim.wo[win].previewwindow = true
  return win
end

function M.show_location(arguments, run)
  local buf, first = locations.buffer(run), arguments.line or 1
  locations.line(buf, first, run)
  local last = math.min(math.max(arguments.endLine or first, first), vim.api.nvim_buf_line_count(buf))
  -- The user's next keys must go where they expect, so the window that they are in is left alone.
  local typing_there = files.window() == vim.api.nvim_get_current_win()
  files.show(buf, first, typing_there and preview_window(buf) or nil)
  local mark =
    vim.api.nvim_buf_set_extmark(buf, namespace, first - 1, 0, { end_row = last - 1, line_hl_group = 'Visual' })
  vim.defer_fn(function()
    if vim.api.nvim_buf_is_valid(buf) then
      vim.api.nvim_buf_del_extmark(buf, namespace, mark)
    end
  end, HIGHLIGHT_TIME)
  return ('Showing %s:%d.'):format(locations.name(buf, run), first)
end

return M
