-- Which buffers have new text that their diagnostics do not describe yet.
local M = {}

local TIMEOUT, DEBOUNCE = 3000, 400

---By buffer, when its new diagnostics are due at the latest, and when some last came.
---@type table<integer, { due: integer, received?: integer }>
local expected = {}

vim.api.nvim_create_autocmd('DiagnosticChanged', {
  group = vim.api.nvim_create_augroup('threadhost.diagnostics', {}),
  callback = function(event)
    if expected[event.buf] then
      expected[event.buf].received = vim.uv.now()
    end
  end,
})

---Note that a buffer's text is new, so that its diagnostics are not.
---@param buf integer
function M.expect(buf)
  expected[buf] = { due = vim.uv.now() + TIMEOUT }
end

---A reload closes and opens the document, so the first list to come is often an empty one, with the true one behind it.
---@param buf integer
---@return boolean
function M.settled(buf)
  local wait, now = expected[buf], vim.uv.now()
  if
    wait and (now >= wait.due or (wait.received and now - wait.received >= DEBOUNCE and #vim.diagnostic.get(buf) > 0))
  then
    expected[buf] = nil
  end
  return expected[buf] == nil
end

return M
