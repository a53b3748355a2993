-- Document sync: sends the workspace's buffers to the host, so that agents see unsaved text.
--
-- This does not use vim.lsp.buf_attach_client: that would run the user's LspAttach setup, such as `gd`
-- and format on save, in every buffer, for a server that offers none of it.
local config = require('threadhost.config')
local connection = require('threadhost.connection')
local files = require('threadhost.files')

local M = {}

---@class threadhost.Document
---@field uri string
---@field version integer
---@field line_count integer Of the host's copy
---@field has_lone_cr? boolean It holds a lone CR, which ends a line in LSP but not in Neovim
---@field unchanged? { head: integer, tail: integer } How many lines at each end are as the host has them

local documents = {} ---@type table<integer, threadhost.Document>

---@param text string
---@return boolean
local function has_lone_cr(text)
  return text:find('\r[^\n]') ~= nil or text:sub(-1) == '\r'
end

---@param buf integer
---@param document threadhost.Document
---@return string
local function whole_text(buf, document)
  local text = files.text(buf)
  document.has_lone_cr = has_lone_cr(text)
  return text
end

---@param buf integer
---@param document threadhost.Document
---@return lsp.TextDocumentContentChangeEvent
local function change_of(buf, document)
  local head, tail = document.unchanged.head, document.unchanged.tail
  -- The last line is special, as its line end may be missing.
  if tail > 0 and not document.has_lone_cr then
    local lines = vim.api.nvim_buf_get_lines(buf, head, -1 - tail, true)
    local text = table.concat(vim.list_extend(lines, { '' }), files.line_end(buf))
    local last = vim.api.nvim_buf_get_lines(buf, -2, -1, true)[1]
    if not has_lone_cr(text) and last ~= '' then
      local range =
        { start = { line = head, character = 0 }, ['end'] = { line = document.line_count - tail, character = 0 } }
      return { range = range, text = text }
    end
  end
  return { text = whole_text(buf, document) }
end

---Under a path map the host cannot compare a buffer with its file, so it is told which ones are modified.
---@param buf integer
local function report_state(buf)
  if #config.values.path_map > 0 then
    connection.notify('threadhost/document/state', { uri = documents[buf].uri, modified = vim.bo[buf].modified })
  end
end

---Send the changes that the host has not had yet.
function M.flush()
  for buf, document in pairs(documents) do
    if document.unchanged and vim.api.nvim_buf_is_loaded(buf) then
      local change = change_of(buf, document)
      document.unchanged, document.version = nil, document.version + 1
      document.line_count = vim.api.nvim_buf_line_count(buf)
      local identifier = { uri = document.uri, version = document.version }
      connection.notify('textDocument/didChange', { textDocument = identifier, contentChanges = { change } })
      if not vim.bo[buf].modified then
        report_state(buf)
      end
    end
  end
end

---@param document threadhost.Document
---@param head integer
---@param tail integer
local function mark_changed(document, head, tail)
  local unchanged = document.unchanged
  if not unchanged then
    vim.schedule(M.flush)
  end
  document.unchanged = {
    head = math.min(head, unchanged and unchanged.head or head),
    tail = math.min(tail, unchanged and unchanged.tail or tail),
  }
end

---@param buf integer
local function close(buf)
  if documents[buf] then
    connection.notify('textDocument/didClose', { textDocument = { uri = documents[buf].uri } })
    documents[buf] = nil
  end
end

---@param buf integer
---@param uri string
local function open(buf, uri)
  ---@type threadhost.Document
  local document = { uri = uri, version = 1, line_count = vim.api.nvim_buf_line_count(buf) }
  documents[buf] = document
  local item = { uri = uri, languageId = vim.bo[buf].filetype, version = 1, text = whole_text(buf, document) }
  connection.notify('textDocument/didOpen', { textDocument = item })
  report_state(buf)
  vim.api.nvim_buf_attach(buf, false, {
    on_lines = function(_, _, _, first, _, new_last)
      mark_changed(document, first, vim.api.nvim_buf_line_count(buf) - new_last)
      return documents[buf] ~= document
    end,
    on_reload = function()
      mark_changed(document, 0, 0)
    end,
    on_detach = function()
      if documents[buf] == document then
        close(buf)
      end
    end,
  })
end

---@param path string
---@return boolean
local function in_workspace(path)
  return vim.iter(connection.folders):any(function(folder)
    return files.below(path, folder) ~= nil
  end)
end

---Open or close a buffer on the host, as its name and kind now call for.
---@param buf integer
function M.track(buf)
  local path = connection.status == 'ready' and files.path_of(buf)
  local uri = path and in_workspace(path) and not vim.bo[buf].binary and vim.uri_from_fname(path) or nil
  if uri ~= (documents[buf] and documents[buf].uri) then
    close(buf)
    if uri then
      open(buf, uri)
    end
  end
end

---Bring the workspace's folders, and the buffers that are shared, up to date.
function M.track_all()
  connection.update_folders()
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    M.track(buf)
  end
end

---Send a buffer whole, after a change that no line shows, such as of its line ends.
---@param buf integer
function M.resend(buf)
  if documents[buf] then
    mark_changed(documents[buf], 0, 0)
  end
end

---@param buf integer
function M.saved(buf)
  if documents[buf] then
    -- Writing gives the file the last line end that it lacked, and leaves the option as it was.
    if vim.bo[buf].fixendofline and not vim.bo[buf].endofline then
      vim.bo[buf].endofline = true
      M.resend(buf)
    end
    M.flush()
    connection.notify('textDocument/didSave', { textDocument = { uri = documents[buf].uri } })
  end
end

---@param buf integer
---@return integer?
function M.version(buf)
  M.flush()
  return documents[buf] and documents[buf].version
end

function M.forget_all()
  documents = {}
end

return M
