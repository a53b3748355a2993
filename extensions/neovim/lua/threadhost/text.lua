-- String helpers for labels, bars and buffer lines.
local M = {}

---@diagnostic disable-next-line: deprecated
M.diff = vim.text.diff or vim.diff -- Neovim 0.11 has only the second

---@param text string
---@return string[]
function M.lines(text)
  return vim.split((text:gsub('\r', '')), '\n', { plain = true })
end

---@param text string
---@return string
function M.one_line(text)
  return vim.trim((text:gsub('[%z\1-\31\127]+', ' ')))
end

---@param output string A program's
---@return string
function M.without_colours(output)
  return (output:gsub('\27%[[%d;]*m', ''))
end

---The number of code points.
---@param text string
---@return integer
function M.length(text)
  return vim.str_utfindex(text, 'utf-32')
end

---The first `count` code points.
---@param text string
---@param count integer
---@return string
function M.head(text, count)
  return text:sub(1, vim.str_byteindex(text, 'utf-32', count, false))
end

---One line of at most `count` code points.
---@param text string
---@param count integer
---@return string
function M.shorten(text, count)
  text = M.one_line(text)
  return M.length(text) <= count and text or M.head(text, count - 1) .. '…'
end

---Make text safe inside 'statusline' and 'winbar', where `%{...}` would run as code.
---@param text string
---@return string
function M.escape_for_bar(text)
  return (M.one_line(text):gsub('%%', '%%%%'))
end

---A 'winbar' for the current window. Neovim would cut the start of a long one, which says the most.
---@param left string Shortened to fit
---@param right string
---@param group? string The highlight of `right`
---@return string
function M.bar(left, right, group)
  local room = math.max(1, vim.api.nvim_win_get_width(0) - #right - 3)
  return (' %%<%s%%= %s%s '):format(
    M.escape_for_bar(M.shorten(left, room)),
    group and ('%%#%s#'):format(group) or '',
    right
  )
end

---An id that makes a request safe to repeat.
---@return string
function M.new_id()
  return vim.text.hexencode(assert(vim.uv.random(12))):lower()
end

---@param count integer
---@param noun string
---@return string
function M.count(count, noun)
  return ('%d %s%s'):format(count, noun, count == 1 and '' or 's')
end

---@param thread protocol.Thread
---@return string
function M.title(thread)
  return thread.title ~= '' and M.one_line(thread.title) or 'New thread'
end

---@param thread protocol.Thread
---@return string?
function M.cost(thread)
  local cost = thread.usage and thread.usage.cost
  return cost and ('%.2f %s'):format(cost.amount, cost.currency)
end

---The start of a turn's prompt.
---@param turn protocol.Turn
---@return string
function M.summary(turn)
  local other = turn.origin == 'agent' and '(The agent went on by itself)' or '(An attachment)'
  return M.shorten((turn.prompt[1] or {}).text or other, 70)
end

---For example ` (2 of 10)`.
---@param retry protocol.Retry
---@return string
function M.attempt(retry)
  return retry.attempt and (' (%d%s)'):format(retry.attempt, retry.maxAttempts and ' of ' .. retry.maxAttempts or '')
    or ''
end

---A moment's local time, with its date unless that is today's.
---@param moment number Unix seconds
---@return string
function M.clock(moment)
  moment = math.floor(moment)
  return os.date(os.date('%F', moment) == os.date('%F') and '%H:%M' or '%H:%M on %b %d', moment) --[[@as string]]
end

---The time since a moment, in its largest unit.
---@param moment number Unix seconds
---@return string
function M.since(moment)
  local seconds = math.max(0, os.time() - moment)
  for _, unit in ipairs({ { 'd', 86400 }, { 'h', 3600 }, { 'm', 60 } }) do
    if seconds >= unit[2] then
      return math.floor(seconds / unit[2]) .. unit[1]
    end
  end
  return math.floor(seconds) .. 's'
end

return M
