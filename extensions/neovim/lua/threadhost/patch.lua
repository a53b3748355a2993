-- Applies LSP text edits exactly. vim.lsp.util.apply_text_edits guesses about the last line end, and the host
-- writes a file only once the buffer holds the very text that the agent sent.
local files = require('threadhost.files')
local text = require('threadhost.text')

local M = {}

---@param old string
---@param edits lsp.TextEdit[] In UTF-16, and in the order of the text
---@return string
local function edited(old, edits)
  local starts = { 1 }
  for position, character in old:gmatch('()([\r\n])') do
    starts[#starts + 1] = (character == '\n' or old:sub(position + 1, position + 1) ~= '\n') and position + 1 or nil
  end
  ---@param position lsp.Position
  ---@return integer
  local function offset(position)
    local start = starts[position.line + 1] or #old + 1
    return start + vim.str_byteindex(old:match('[^\r\n]*', start), 'utf-16', position.character, false)
  end
  local chunks, taken = {}, 1
  for _, edit in ipairs(edits) do
    vim.list_extend(chunks, { old:sub(taken, offset(edit.range.start) - 1), edit.newText })
    taken = offset(edit.range['end'])
  end
  return table.concat(chunks) .. old:sub(taken)
end

---Apply edits to a buffer. Only the lines that differ are touched, so marks and cursors stay.
---@param buf integer
---@param edits lsp.TextEdit[]
function M.apply(buf, edits)
  local new = edited(files.text(buf), edits)
  local lines = vim.split(new, vim.bo[buf].fileformat == 'dos' and '\r?\n' or files.line_end(buf))
  local ended = lines[#lines] == ''
  lines[#lines] = not ended and lines[#lines] or nil
  local old = vim.api.nvim_buf_get_lines(buf, 0, -1, true)
  local hunks = text.diff(
    table.concat(old, '\n') .. '\n',
    #lines > 0 and table.concat(lines, '\n') .. '\n' or '',
    { result_type = 'indices' }
  )
  for hunk in vim.iter(hunks):rev() do
    local first, count, new_first, new_count = unpack(hunk)
    local row = count == 0 and first or first - 1
    vim.api.nvim_buf_set_lines(buf, row, row + count, true, vim.list_slice(lines, new_first, new_first + new_count - 1))
  end
  vim.bo[buf].endofline = ended
end

return M
