-- The plugin's public Lua API.
local M = {}

---Change the defaults. The plugin works without this call.
---@param options? threadhost.Options
function M.setup(options)
  local config = require('threadhost.config')
  config.set(options or {})
  if config.values.autostart then
    vim.schedule(function()
      require('threadhost.bootstrap')
      require('threadhost.task').run(require('threadhost.actions.open').agents)
    end)
  end
end

---A few words for the status line. Loads nothing, and is empty until the plugin is used.
---@return string
function M.status()
  return package.loaded['threadhost.bootstrap'] and require('threadhost.status').line() or ''
end

return M
