-- The place of each comment in a review's two sides.
local marks = require('threadhost.comments.marks')
local text = require('threadhost.text')

local M = {}

---@class threadhost.PlacedComment
---@field comment protocol.Comment
---@field side 'before'|'after'
---@field line integer
---@field endLine integer

---@param review threadhost.Review
---@param side 'before'|'after'
---@return integer
local function buffer(review, side)
  return vim.api.nvim_win_get_buf(review.tab.wins[side])
end

---The comments on the file that is shown. One is left out if this version of the file does not have its lines.
---@param review threadhost.Review
---@return threadhost.PlacedComment[]
function M.placed(review)
  local path, placed = (review.changes.files[review.shown] or {}).path, {}
  for _, comment in ipairs(marks.by_thread[review.view.id] or {}) do
    local side = comment.side == 'before' and 'before' or 'after'
    local wanted = comment.path == path and (comment.status == 'draft' or comment.turnId == review.changes.turnId)
    local lines = wanted
      and vim.iter({ comment, comment.current }):find(function(candidate)
        local there = vim.fn.getbufline(buffer(review, side), candidate.line, candidate.endLine)
        return vim.trim(table.concat(there, '\n')) == vim.trim(comment.quote)
      end)
    placed[#placed + 1] = lines and { comment = comment, side = side, line = lines.line, endLine = lines.endLine }
      or nil
  end
  return placed
end

---The line of the other side that is level with `line`, or else the nearest above.
---@param own integer Buffer
---@param other integer Buffer
---@param line integer
---@return integer
local function counterpart(own, other, line)
  local texts = vim.tbl_map(function(buf)
    return table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), '\n') .. '\n'
  end, { own, other })
  local shift = 0
  for _, hunk in
    ipairs(text.diff(texts[1], texts[2], { result_type = 'indices' }) --[[@as integer[][] ]])
  do
    local start, count, _, other_count = unpack(hunk)
    local above = count == 0 and start or start - 1
    if line <= above then
      break
    elseif line <= above + count then
      return above + shift + math.min(line - above, other_count)
    end
    shift = shift + other_count - count
  end
  return line + shift
end

---@param review threadhost.Review
function M.draw(review)
  marks.clear(buffer(review, 'before'))
  marks.clear(buffer(review, 'after'))
  for _, item in ipairs(M.placed(review)) do
    local own, other = buffer(review, item.side), buffer(review, item.side == 'before' and 'after' or 'before')
    marks.pad(other, counterpart(own, other, item.endLine), marks.draw(own, item.endLine, item.comment))
  end
end

return M
