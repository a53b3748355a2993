-- Display names for a thread's modes and options.
local M = {}

---@param option protocol.ConfigOption
---@return { value: string|boolean, name: string, description?: string }[]
function M.values(option)
  local values = option.type == 'boolean' and { { value = true, name = 'On' }, { value = false, name = 'Off' } } or {}
  for _, item in ipairs(option.options or {}) do
    vim.list_extend(values, item.options or { item })
  end
  return values
end

---@param option protocol.ConfigOption
---@return string
function M.value_name(option)
  local current = vim.iter(M.values(option)):find(function(item)
    return item.value == option.currentValue
  end)
  return current and current.name or tostring(option.currentValue)
end

---@param thread protocol.Thread
---@return string?
function M.mode_name(thread)
  local current = vim.iter(thread.modes):find(function(mode)
    return mode.id == thread.mode
  end)
  return current and current.name or thread.mode
end

return M
