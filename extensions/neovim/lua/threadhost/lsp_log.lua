-- What a server's command wrote to stderr. Neovim gives that only to its LSP log.
local M = {}

local MAX_BYTES = 16384
local ESCAPES = { n = '\n', r = '\r', t = ' ', ['"'] = '"', ['\\'] = '\\' }

---The log's present end.
---@return integer
function M.position()
  return math.max(0, vim.fn.getfsize(vim.lsp.log.get_filename()))
end

---The last line that the program has written since then, if the log shows one.
---@param program string
---@param position integer
---@return string?
function M.last_words(program, position)
  local file = io.open(vim.lsp.log.get_filename(), 'rb')
  if not file then
    return nil
  end
  file:seek('set', math.max(position, M.position() - MAX_BYTES))
  local logged, output = file:read('*a'), ''
  file:close()
  -- Each piece is logged as a Lua string.
  for literal in logged:gmatch(vim.pesc(vim.inspect(program)) .. '\t"stderr"\t([^\n]*)') do
    output = output .. literal:sub(2, -2):gsub('\\(.)', ESCAPES)
  end
  return vim.trim(output):match('[^\r\n]+$')
end

return M
