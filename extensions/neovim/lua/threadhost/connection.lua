-- The language client for the host. It is attached to no buffer, and reconnects when the host restarts.
local config = require('threadhost.config')
local lsp_log = require('threadhost.lsp_log')
local task = require('threadhost.task')

local START_TIMEOUT, REQUEST_TIMEOUT = 60000, 300000
local MIN_RETRY_DELAY, MAX_RETRY_DELAY = 250, 30000

local M = {}

---@type 'off'|'connecting'|'ready'
M.status = 'off'

---The workspace, as the host knows it.
---@type string[]
M.folders = {}

---@class threadhost.Hooks
---@field handlers table<string, fun(params: table): any> By method
---@field connected fun()
---@field disconnected fun()
---@field folders fun(): string[]
---@field should_reconnect fun(): boolean Whether to reconnect unasked

---Set by bootstrap.lua.
---@type threadhost.Hooks
M.hooks = nil

local client ---@type vim.lsp.Client?
local waiting = {} ---@type table<function, true> Callbacks for a failure; while connecting, also for success
local retry_delay, retry_timer = MIN_RETRY_DELAY, nil
local client_id = ('neovim-%s-%d'):format(vim.uv.os_gethostname(), vim.uv.os_getpid())

---Remove `null` fields, which agents may send for anything optional. A tool's input is kept as it came.
---@param value any
---@return any
local function without_nulls(value)
  if type(value) == 'table' then
    for key, item in pairs(value) do
      if item == vim.NIL and type(key) == 'string' then
        value[key] = nil
      elseif key ~= 'input' then
        without_nulls(item)
      end
    end
  end
  return value
end

---@param failure? { message: string, data: table }
local function notify_waiters(failure)
  local waiters = waiting
  waiting = {}
  for done in pairs(waiters) do
    done(failure)
  end
end

---@param message string
local function disconnected(message)
  client, M.status = nil, 'off'
  if vim.v.exiting ~= vim.NIL then
    return
  end
  M.hooks.disconnected()
  if M.hooks.should_reconnect() then
    retry_timer = vim.defer_fn(M.connect, retry_delay)
    retry_delay = math.min(retry_delay * 2, MAX_RETRY_DELAY)
  end
  notify_waiters({ message = message, data = { code = 'disconnected' } })
end

---@param paths string[]
---@param except? string[]
---@return lsp.WorkspaceFolder[]
local function workspace_folders(paths, except)
  return vim
    .iter(paths)
    :map(function(path)
      return not vim.list_contains(except or {}, path) and { uri = vim.uri_from_fname(path), name = path } or nil
    end)
    :totable()
end

---A `cmd` function that starts the process. It reports exit code 0 to vim.lsp, which would warn at every retry.
---@param cmd string[]
---@param ended fun(code: integer)
---@return fun(dispatchers: vim.lsp.rpc.Dispatchers): vim.lsp.rpc.PublicClient
local function rpc_starter(cmd, ended)
  return function(dispatchers)
    local function on_exit(code)
      dispatchers.on_exit(0, 0)
      vim.schedule_wrap(ended)(code)
    end
    return vim.lsp.rpc.start(cmd, vim.tbl_extend('force', dispatchers, { on_exit = on_exit }))
  end
end

---Start connecting, unless that has been done.
function M.connect()
  if M.status ~= 'off' then
    return
  end
  if retry_timer and not retry_timer:is_closing() then
    retry_timer:close()
  end
  local cmd = config.values.cmd
  local shown = table.concat(cmd, ' ')
  if vim.fn.executable(cmd[1]) == 0 then
    return disconnected(
      ('`%s` was not found. Install it, or set the option `cmd`; see :help threadhost-install.'):format(cmd[1])
    )
  end
  local handlers = {}
  for method, handler in pairs(M.hooks.handlers) do
    handlers[method] = function(_, params)
      return handler(without_nulls(params))
    end
  end
  local id
  local log_position = lsp_log.position()
  ---@param code integer
  local function ended(code)
    if not (client and client.id == id) then
      return
    elseif M.status == 'ready' then
      disconnected('The connection to the host was lost.')
      return
    end
    local said = lsp_log.last_words(cmd[1], log_position)
    local reason = said and ': ' .. said or ('. Its output is in %s.'):format(vim.lsp.log.get_filename())
    disconnected(('`%s` ended with code %d%s'):format(shown, code, reason))
  end
  M.status, M.folders = 'connecting', M.hooks.folders()
  id = vim.lsp.start({
    name = 'threadhost',
    cmd = rpc_starter(cmd, ended),
    workspace_folders = workspace_folders(M.folders),
    capabilities = {
      general = { positionEncodings = { 'utf-16' } },
      workspace = { workspaceEdit = { documentChanges = true } },
    },
    init_options = {
      clientId = client_id,
      threadUi = true,
      pathMap = config.values.path_map --[[@as table]],
    },
    handlers = handlers,
    on_init = function(started)
      if started ~= client then
        return started:stop(true) -- A duplicate from `:lsp restart`; this module has made its own.
      end
      M.status, retry_delay = 'ready', MIN_RETRY_DELAY
      local waiters = waiting
      waiting = {}
      M.hooks.connected()
      for done in pairs(waiters) do
        done()
      end
    end,
  }, {
    attach = false,
    silent = true,
    reuse_client = function()
      return false
    end,
  })
  client = id and vim.lsp.get_client_by_id(id)
  if not client then
    return disconnected(('`%s` could not be started.'):format(shown))
  end
  vim.defer_fn(function()
    if client and client.id == id and M.status == 'connecting' then
      client:stop(true)
      disconnected(('`%s` did not answer within %d seconds.'):format(shown, START_TIMEOUT / 1000))
    end
  end, START_TIMEOUT)
end

---@class threadhost.RequestOptions
---@field cancellable? fun(cancel: function) Makes it wait without limit, and gets the means to stop it

---Send a request, connecting first if need be. An error reply fails the task, with the host's code.
---@async
---@param method string Without the prefix `threadhost/`
---@param params table
---@param options? threadhost.RequestOptions
---@return any
local function request(method, params, options)
  local cancellable, failure, result = options and options.cancellable, nil, nil
  if M.status ~= 'ready' then
    failure = task.await(function(done)
      waiting[done] = true
      M.connect()
    end)
  end
  if not failure then
    local waiter
    failure, result = task.await(function(done)
      waiter, waiting[done] = done, true
      local sender = assert(client)
      local _, id = sender:request(
        'threadhost/' .. method,
        next(params) and params or vim.empty_dict(),
        function(err, reply)
          done(err, reply or {})
        end
      )
      if cancellable and id then
        cancellable(function()
          if waiting[done] then
            sender:cancel_request(id)
            done({ message = 'Stopped.' }) -- Neovim drops the reply to a cancelled request.
          end
        end)
      end
    end, not cancellable and REQUEST_TIMEOUT or nil)
    waiting[waiter] = nil
  end
  if failure then
    task.fail(failure.message, type(failure.data) == 'table' and failure.data.code or nil)
  end
  return without_nulls(result) or task.fail(('The host did not answer %s.'):format(method))
end

---Send a request that is safe to repeat, again if the connection breaks under it.
---@async
---@param method string
---@param params table
---@return any
local function request_with_retry(method, params)
  for _ = 1, 2 do
    local failure, result = task.try(request, method, params)
    if not failure then
      return result
    elseif failure.code ~= 'disconnected' then
      error(failure)
    end
    task.sleep(MIN_RETRY_DELAY)
  end
  return request(method, params)
end

M.request = request --[[@as protocol.Request]]
M.request_with_retry = request_with_retry --[[@as protocol.Request]]

---Send a notification if there is a connection.
---@param method string
---@param params table
function M.notify(method, params)
  if client and M.status == 'ready' then
    client:notify(method, next(params) and params or vim.empty_dict())
  end
end

---The id of the current connection, which changes at each reconnect.
---@return integer?
function M.id()
  return client and not client:is_stopped() and client.id or nil
end

---Tell the host if the workspace has changed.
function M.update_folders()
  local new = M.hooks.folders()
  local event = { added = workspace_folders(new, M.folders), removed = workspace_folders(M.folders, new) }
  if M.status == 'ready' and #event.added + #event.removed > 0 then
    M.folders = new
    M.notify('workspace/didChangeWorkspaceFolders', { event = event })
  end
end

return M
