-- The host's comments as last heard, and their display under the lines that they are about.
local files = require('threadhost.files')
local text = require('threadhost.text')

local M = {}

local namespace = vim.api.nvim_create_namespace('threadhost.comments')

---@type table<string, protocol.Comment[]> By thread, oldest first
M.by_thread = {}

---@param thread_id string
---@return protocol.Comment[]
function M.drafts(thread_id)
  return vim.tbl_filter(function(comment)
    return comment.status == 'draft'
  end, M.by_thread[thread_id] or {})
end

---Break text at spaces, as virtual lines do not wrap.
---@param body string
---@param width integer
---@return string[]
local function wrapped(body, width)
  local lines = {}
  for _, paragraph in ipairs(text.lines(body)) do
    table.insert(lines, '')
    for word in text.one_line(paragraph):gmatch('%S+%s*') do
      if lines[#lines] ~= '' and vim.fn.strdisplaywidth(lines[#lines] .. word) > width then
        table.insert(lines, '')
      end
      lines[#lines] = lines[#lines] .. word
    end
  end
  return lines
end

---@param buf integer
function M.clear(buf)
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
end

---@param buf integer
---@param line integer From 1; 0 is above the first
---@param lines [string, string][][]
local function put_below(buf, line, lines)
  local row = math.min(math.max(line, 1), vim.api.nvim_buf_line_count(buf)) - 1
  vim.api.nvim_buf_set_extmark(buf, namespace, row, 0, { virt_lines = lines, virt_lines_above = line == 0 })
end

---@param buf integer
---@param line integer The last that it is about
---@param comment protocol.Comment
---@return integer height
function M.draw(buf, line, comment)
  local win = vim.fn.win_findbuf(buf)[1]
  local width = math.max(30, math.min(win and vim.api.nvim_win_get_width(win) - 12 or 70, 100))
  local notes = { comment.endLine > comment.line and text.count(comment.endLine - comment.line + 1, 'line') or nil }
  notes[#notes + 1] = comment.status == 'sent' and 'sent' or nil
  notes[#notes + 1] = comment.outdated and 'its lines are gone' or nil
  local body = #notes > 0 and ('%s (%s)'):format(comment.text, table.concat(notes, ', ')) or comment.text
  local group = comment.status == 'draft' and 'ThreadhostComment' or 'ThreadhostMuted'
  local lines = vim.tbl_map(function(part)
    return { { '┃ ' .. part, group } }
  end, wrapped(body, width))
  put_below(buf, line, lines)
  return #lines
end

---Add blank lines, to keep the other side of a diff level with a comment.
---@param buf integer
---@param line integer
---@param height integer
function M.pad(buf, line, height)
  put_below(buf, line, vim.fn['repeat']({ { { '' } } }, height) --[[@as table]])
end

---The drafts that are about a buffer's file as it is now.
---@param buf integer
---@return protocol.Comment[]
function M.drafts_in(buf)
  local path, found = files.path_of(buf), {}
  for thread_id in pairs(path and M.by_thread or {}) do
    for _, comment in ipairs(M.drafts(thread_id)) do
      local same = comment.file == path or comment.file == vim.uv.fs_realpath(path or '')
      found[#found + 1] = same and comment.current and comment or nil
    end
  end
  return found
end

---@param buf integer
function M.draw_in_file(buf)
  M.clear(buf)
  for _, comment in ipairs(M.drafts_in(buf)) do
    M.draw(buf, comment.current.endLine, comment)
  end
end

return M
