-- Collects diagnostics that describe the present text of some buffers, and lists what could not be checked.
local task = require('threadhost.task')
local versions = require('threadhost.versions')

local M = {}

local POLL_INTERVAL = 25
local PULL = 'textDocument/diagnostic'
local RETRY_CODES = { [-32801] = 'ContentModified', [-32802] = 'ServerCancelled' }

---Time limits, in milliseconds.
M.limits = {
  attach = 1000, -- For a server to attach to a buffer that has none
  report = 5000, -- For a report, from when the server was sent the text
  busy = 20000, -- For a server that is starting, shows progress, or has been asked and must answer
  quiet = 600, -- For a further report, as many servers send theirs in parts
}

---@class threadhost.Pull A `textDocument/diagnostic` request
---@field version integer
---@field items? lsp.Diagnostic[]
---@field error? string

---@class threadhost.Finding
---@field diagnostic vim.Diagnostic
---@field outdated boolean It may describe earlier text

---@class threadhost.Check
---@field findings threadhost.Finding[]
---@field unchecked { buf: integer, reason: string }[]
---@field checked integer How many checks of one buffer by one server finished
---@field private started integer
---@field private pulls table<string, threadhost.Pull>
local Check = {}
Check.__index = Check

---Ask a server for the diagnostics of a buffer, once for each version.
---@private
---@param buf integer
---@param client vim.lsp.Client
---@return threadhost.Pull?
function Check:pull(buf, client)
  local key, version = ('%d %d'):format(buf, client.id), versions.current(buf)
  if versions.document(buf, client.id).sent ~= version then
    return nil
  elseif (self.pulls[key] or {}).version ~= version then
    local pull, provider = { version = version }, client.server_capabilities.diagnosticProvider
    local identifier = type(provider) == 'table' and provider.identifier or nil
    self.pulls[key] = pull
    -- Neovim's own refresh cancels any such request that was made with client:request().
    client.rpc.request(
      PULL,
      { textDocument = { uri = vim.uri_from_bufnr(buf) }, identifier = identifier },
      function(err, reply)
        if err and RETRY_CODES[err.code] then
          pull.version = -1
        else
          pull.items = not err and type(reply) == 'table' and reply.items or nil
          pull.error = not pull.items and (err and err.message or 'it sent no list') or nil
        end
      end
    )
  end
  return self.pulls[key]
end

---@param item lsp.Diagnostic
---@param buf integer
---@param client vim.lsp.Client
---@return vim.Diagnostic
local function from_lsp(item, buf, client)
  local start = item.range.start
  local line = vim.fn.getbufoneline(buf, start.line + 1)
  local column = vim.str_byteindex(line, client.offset_encoding, start.character, false)
  local own =
    { bufnr = buf, lnum = start.line, col = column, severity = item.severity or vim.diagnostic.severity.ERROR }
  return vim.tbl_extend('keep', own, item)
end

---Add what one server has for one buffer.
---@private
---@param buf integer
---@param client vim.lsp.Client
---@return boolean final Whether there is no more to wait for
function Check:add_server(buf, client)
  local now, document = vim.uv.now(), versions.document(buf, client.id)
  local current = document.reported == versions.current(buf)
  -- A server that is pulled may publish too, such as the results of a build.
  local published = vim.diagnostic.get(buf, { namespace = vim.lsp.diagnostic.get_namespace(client.id) })
  for _, diagnostic in ipairs(published) do
    table.insert(self.findings, { diagnostic = diagnostic, outdated = not current })
  end
  local quiet = now - math.max(document.reported_at, versions.last_sent(client.id)) >= M.limits.quiet
  local reason, final
  if not client.initialized then
    reason = 'is still starting'
  elseif next(client.progress.pending) then
    reason = 'is still working'
  elseif client:supports_method(PULL, buf) then
    local pull = self:pull(buf, client) or {}
    for _, item in ipairs(pull.items or {}) do
      table.insert(self.findings, { diagnostic = from_lsp(item, buf, client), outdated = false })
    end
    reason = pull.error and 'failed: ' .. pull.error or not pull.items and 'did not answer in time' or nil
    final = quiet and (pull.items or pull.error) ~= nil
  elseif current then
    final = quiet
  else
    reason = 'has not reported on the present text; it may be slow, or silent when nothing changes'
    final = now - (document.sent == versions.current(buf) and document.sent_at or self.started) >= M.limits.report
  end
  if reason then
    table.insert(self.unchecked, { buf = buf, reason = ('%s %s'):format(client.name, reason) })
  else
    self.checked = self.checked + 1
  end
  return final == true
end

---Add what the servers and linters have for one buffer.
---@private
---@param buf integer
---@param expects_server boolean Whether to wait for a server, and to say so if there is none
---@return boolean final
function Check:add_buffer(buf, expects_server)
  local waited, final = vim.uv.now() - self.started, true
  local clients = vim.lsp.get_clients({ bufnr = buf, _uninitialized = true })
  for _, client in ipairs(clients) do
    if expects_server and client.initialized then
      versions.announce_save(buf, client)
    end
    final = self:add_server(buf, client) and final
  end
  if #clients == 0 and expects_server then
    table.insert(self.unchecked, { buf = buf, reason = 'no language server is attached' })
    final = waited >= M.limits.attach
  end
  for _, diagnostic in ipairs(vim.diagnostic.get(buf)) do
    if not vim.startswith(vim.diagnostic.get_namespace(assert(diagnostic.namespace)).name, 'nvim.lsp.') then
      local outdated = versions.predates_text(diagnostic)
      table.insert(self.findings, { diagnostic = diagnostic, outdated = outdated })
      final = final and (not outdated or waited >= M.limits.attach)
    end
  end
  return final
end

---Wait until every server has reported on the present text of the buffers, or has run out of time.
---@async
---@param bufs table<integer, boolean> For each buffer, whether a language server is expected for it
---@param limit? integer A shorter time limit for the whole check
---@return threadhost.Check
function Check.run(bufs, limit)
  local self = setmetatable({ started = vim.uv.now(), pulls = {} }, Check)
  repeat
    task.sleep(POLL_INTERVAL)
    local final = true
    self.findings, self.unchecked, self.checked = {}, {}, 0
    for buf, expects_server in pairs(bufs) do
      final = (not vim.api.nvim_buf_is_loaded(buf) or self:add_buffer(buf, expects_server)) and final
    end
  until final or vim.uv.now() - self.started >= (limit or M.limits.busy)
  return self
end

M.run = Check.run

return M
