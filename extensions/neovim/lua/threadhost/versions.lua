-- A record of which version of each buffer the user's language servers and linters have reported diagnostics for.
-- vim.diagnostic does not keep that, so after an edit it cannot tell old diagnostics from new ones.
local files = require('threadhost.files')

local M = {}

local PUBLISH = 'textDocument/publishDiagnostics'

---@class threadhost.ServerDocument One buffer as one language server knows it
---@field sent? integer The version that the server was last sent
---@field sent_at integer
---@field reported? integer The version that its last report describes
---@field reported_at integer
---@field saved? integer The version that it was last told is on disk
---@field closed? boolean It was closed, and the server has not reported since

local documents = {} ---@type table<integer, table<integer, threadhost.ServerDocument>> By buffer, then by client
local last_sent = {} ---@type table<integer, integer> By client, when it was last sent new text or a save of any buffer
local set_at = {} ---@type table<integer, table<integer, integer>> By buffer and namespace, the version at that time

---@param buf integer
---@return integer
function M.current(buf)
  return vim.lsp.util.buf_versions[buf]
end

---@param buf integer
---@param client_id integer
---@return threadhost.ServerDocument
function M.document(buf, client_id)
  documents[buf] = documents[buf] or {}
  documents[buf][client_id] = documents[buf][client_id] or { sent_at = 0, reported_at = 0 }
  return documents[buf][client_id]
end

---When a server last got new text, which may change its diagnostics for any file.
---@param client_id integer
---@return integer
function M.last_sent(client_id)
  return last_sent[client_id] or 0
end

---Tell a server, once for each version, that a buffer's text is on disk. Some check only after a save.
---@param buf integer
---@param client vim.lsp.Client
function M.announce_save(buf, client)
  local document, version = M.document(buf, client.id), M.current(buf)
  local save = vim.tbl_get(client.server_capabilities, 'textDocumentSync', 'save')
  if save and document.sent == version and document.saved ~= version and not vim.bo[buf].modified then
    local body = type(save) == 'table' and save.includeText and files.text(buf) or nil
    client:notify('textDocument/didSave', { textDocument = { uri = vim.uri_from_bufnr(buf) }, text = body })
    document.saved, last_sent[client.id] = version, vim.uv.now()
  end
end

---Whether a linter's diagnostic was set before the buffer's text last changed.
---@param diagnostic vim.Diagnostic
---@return boolean
function M.predates_text(diagnostic)
  local version = (set_at[diagnostic.bufnr] or {})[diagnostic.namespace]
  return version ~= nil and version ~= M.current(assert(diagnostic.bufnr))
end

---@param params lsp.PublishDiagnosticsParams
---@param client_id integer
local function record_report(params, client_id)
  local buf = files.buffer_of(vim.uri_to_fname(params.uri))
  if not buf then
    return
  end
  local document = M.document(buf, client_id)
  local version = type(params.version) == 'number' and params.version or nil
  -- A reload closes and opens the document, and many servers answer the close with an empty list.
  local answers_close = document.closed and not version and #params.diagnostics == 0
  document.reported = not answers_close and (version or document.sent) or nil
  document.reported_at, document.closed = vim.uv.now(), nil
end

local watched = {} ---@type table<integer, true>

---Record a server's reports on their way to the handler that the user has for them.
---@param client vim.lsp.Client
local function watch(client)
  if watched[client.id] then
    return
  end
  watched[client.id] = true
  local handler = client.handlers[PUBLISH]
  client.handlers = vim.tbl_extend('force', client.handlers, {
    [PUBLISH] = function(err, params, context)
      record_report(params, client.id)
      return (handler or vim.lsp.handlers[PUBLISH])(err, params, context)
    end,
  })
end

---@param data { client_id: integer, method: string, params: table }
local function record_notification(data)
  local sends_text = data.method == 'textDocument/didOpen' or data.method == 'textDocument/didChange'
  if not (watched[data.client_id] and (sends_text or data.method == 'textDocument/didClose')) then
    return
  end
  local buf = files.buffer_of(vim.uri_to_fname(data.params.textDocument.uri))
  local document = buf and M.document(buf, data.client_id)
  if document and sends_text then
    document.sent, document.sent_at = data.params.textDocument.version, vim.uv.now()
    last_sent[data.client_id] = vim.uv.now()
  elseif document then
    document.sent, document.reported, document.closed = nil, nil, true
  end
end

---@param buf integer
---@param diagnostics vim.Diagnostic[]
local function record_set(buf, diagnostics)
  set_at[buf] = set_at[buf] or {}
  for _, diagnostic in ipairs(diagnostics) do
    set_at[buf][diagnostic.namespace] = M.current(buf)
  end
end

---Start recording. What has been reported so far is taken to be current.
---@param group integer For the autocommands
function M.start(group)
  local handlers = {
    LspAttach = function(event)
      watch(assert(vim.lsp.get_client_by_id(event.data.client_id)))
    end,
    LspNotify = function(event)
      record_notification(event.data)
    end,
    DiagnosticChanged = function(event)
      record_set(event.buf, event.data.diagnostics)
    end,
    -- Neovim sends a reloaded buffer under its old version, so a late report on the old text would pass for new.
    BufReadPre = function(event)
      vim.lsp.util.buf_versions[event.buf] = math.max(vim.b[event.buf].changedtick, M.current(event.buf) + 1)
    end,
    BufWipeout = function(event)
      documents[event.buf], set_at[event.buf] = nil, nil
    end,
  }
  for event, callback in pairs(handlers) do
    vim.api.nvim_create_autocmd(event, { group = group, callback = callback })
  end
  for buf in pairs(files.buffers()) do
    record_set(buf, vim.diagnostic.get(buf))
    for _, client in ipairs(vim.lsp.get_clients({ bufnr = buf })) do
      watch(client)
      local document = M.document(buf, client.id)
      document.sent, document.reported = M.current(buf), M.current(buf)
    end
  end
end

return M
