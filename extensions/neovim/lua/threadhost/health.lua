-- The `:checkhealth threadhost` report.
local M = {}

local TIMEOUT = 30000

function M.check()
  local health, config = vim.health, require('threadhost.config').values
  health.start('threadhost')
  if vim.fn.has('nvim-0.11') == 0 then
    return health.error('Neovim 0.11 or later is needed')
  end
  for _, pair in ipairs(config.path_map) do
    local report = vim.fn.isdirectory(pair.editor) == 1 and health.ok or health.warn
    report(
      ('path_map: %s%s is %s on the host'):format(pair.editor, report == health.ok and '' or ' (not found)', pair.host)
    )
  end
  require('threadhost.bootstrap')
  local failure, agents = require('threadhost.task').block(TIMEOUT, require('threadhost.actions.open').agents)
  if failure then
    return health.error(failure.message, 'Run `threadhost doctor` where the host is to run')
  end
  health.ok(('Connected through `%s`'):format(table.concat(config.cmd, ' ')))

  health.start('threadhost: agents')
  local found = not config.agent
  for _, agent in ipairs(agents) do
    local default = agent.name == config.agent or (agent.default and not config.agent)
    local name = agent.name .. (default and ' (the default)' or '')
    found = found or default
    if agent.available then
      health.ok(name)
    else
      (default and health.error or health.info)(('%s: %s'):format(name, agent.reason or 'unavailable'))
    end
  end
  if not found then
    health.error(('The option `agent` names "%s", which the host does not have'):format(config.agent))
  end
end

return M
