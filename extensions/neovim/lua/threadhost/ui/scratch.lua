-- Helpers for scratch buffers, which belong to no file.
local M = {}

---@param name string What follows `threadhost://`
---@return integer buf
function M.create(name)
  name = 'threadhost://' .. name
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_get_name(buf) == name then -- Left by a restored session, or unloaded.
      vim.api.nvim_buf_delete(buf, { force = true })
    end
  end
  local buf = vim.api.nvim_create_buf(false, true)
  vim.bo[buf].modeline = false
  vim.api.nvim_buf_set_name(buf, name)
  return buf
end

---A buffer that is wiped when its window closes. Several may have the same `kind`.
---@param kind string
---@return integer buf
function M.temporary(kind)
  local buf = M.create(('%s/%d'):format(kind, vim.fn.bufnr('$') + 1))
  vim.bo[buf].bufhidden = 'wipe'
  return buf
end

---Replace the text of a buffer that the user may not edit.
---@param buf integer
---@param lines string[]
function M.fill(buf, lines)
  vim.bo[buf].modifiable = true
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, lines)
  vim.bo[buf].modifiable = false
end

---@alias threadhost.Modes string|string[]
---@alias threadhost.Key [string, string|function, string, threadhost.Modes?] The keys, what they do, a description, the modes

---@param buf integer
---@param keys threadhost.Key[]
function M.map(buf, keys)
  local help = {}
  for _, key in ipairs(keys) do
    local mode = key[4] or 'n'
    vim.keymap.set(mode, key[1], key[2], { buffer = buf, nowait = true, desc = key[3] })
    table.insert(help, ('%-8s %s%s'):format(key[1], key[3], mode == 'i' and ' (Insert mode)' or ''))
  end
  vim.keymap.set('n', 'g?', function()
    vim.api.nvim_echo({ { table.concat(help, '\n') } }, false, {})
  end, { buffer = buf, desc = 'List the keys' })
end

---Set window options that last only while the window shows its present buffer.
---@param win integer
---@param options table<string, any>
function M.set_window_options(win, options)
  local defaults = {
    number = false,
    relativenumber = false,
    signcolumn = 'no',
    foldcolumn = '0',
    colorcolumn = '',
    list = false,
    spell = false,
    diff = false,
    scrollbind = false,
    cursorbind = false,
  }
  for name, value in pairs(vim.tbl_extend('force', defaults, options)) do
    vim.wo[win][0][name] = value
  end
end

return M
