-- Requests to the user's other language servers.
local task = require('threadhost.task')

local M = {}

local ATTACH_TIMEOUT, START_TIMEOUT, REPLY_TIMEOUT, POLL_INTERVAL = 1000, 15000, 20000, 50

---The servers that can answer `method`. One may be only now starting, for a file that a tool has just loaded.
---@async
---@param method string
---@param buf? integer
---@return vim.lsp.Client[]
function M.clients(method, buf)
  local waited, starting = 0, false
  while true do
    local clients = vim.tbl_filter(function(client)
      return client.name ~= 'threadhost'
    end, vim.lsp.get_clients({ bufnr = buf, method = method }))
    starting = starting
      or #vim.lsp.get_clients({ bufnr = buf, _uninitialized = true }) > #vim.lsp.get_clients({ bufnr = buf })
    if #clients > 0 or waited >= (starting and START_TIMEOUT or ATTACH_TIMEOUT) then
      return clients
    end
    task.sleep(POLL_INTERVAL)
    waited = waited + POLL_INTERVAL
  end
end

---@async
---@param client vim.lsp.Client
---@param method string
---@param params table
---@param buf? integer
---@return any result
function M.request(client, method, params, buf)
  local id
  local answered, err, result = task.await(function(done)
    id = select(
      2,
      client:request(method, params, function(...)
        done(true, ...)
      end, buf)
    )
  end, REPLY_TIMEOUT)
  if not answered then
    if id then
      client:cancel_request(id)
    end
    task.fail(('The language server %s did not answer in time.'):format(client.name))
  elseif err then
    task.fail(('The language server %s failed: %s'):format(client.name, err.message))
  end
  return result
end

---Ask every server that can answer. It is a failure only if all of them fail.
---@async
---@param method string
---@param buf? integer
---@param params fun(client: vim.lsp.Client): table
---@return { client: vim.lsp.Client, result: any }[]
function M.ask(method, buf, params)
  local clients, replies, failures = M.clients(method, buf), {}, {}
  for _, client in ipairs(clients) do
    local failure, result = task.try(M.request, client, method, params(client), buf)
    failures[#failures + 1] = failure
    replies[#replies + 1] = result and { client = client, result = result }
  end
  if #clients > 0 and #failures == #clients then
    error(failures[1])
  end
  return replies
end

return M
