-- Buffer reloading after an agent's edit, with no dialog and without losing unsaved text.
local documents = require('threadhost.documents')
local files = require('threadhost.files')
local patch = require('threadhost.patch')
local task = require('threadhost.task')

local M = {}

local group = vim.api.nvim_create_augroup('threadhost.refresh', {})
local checking = false

---@param buf integer
---@return boolean
local function equals_disk(buf)
  local path = vim.api.nvim_buf_get_name(buf)
  local file = io.open(path, 'rb')
  if not file then
    return false
  end
  local text = file:read('*a')
  file:close()
  return text == (vim.bo[buf].bomb and '\239\187\191' or '') .. files.text(buf)
end

---@param buf integer
---@param what string
local function warn(buf, what)
  task.notify(('%s %s'):format(vim.fn.fnamemodify(vim.api.nvim_buf_get_name(buf), ':~:.'), what), vim.log.levels.WARN)
end

local CONFLICT = 'changed on disk. Your unsaved text is kept.'

---A FileChangedShell handler that replaces Neovim's dialog. Returns no value, as a true one would delete the autocommand.
---@param event { buf: integer }
local function file_changed(event)
  if vim.v.fcs_reason == 'deleted' then
    vim.v.fcs_choice = ''
    warn(event.buf, 'was deleted on disk.')
  elseif equals_disk(event.buf) or (checking and not vim.bo[event.buf].modified) then
    vim.v.fcs_choice = 'edit'
  elseif checking then
    vim.v.fcs_choice = ''
    if vim.v.fcs_reason == 'conflict' then
      warn(event.buf, CONFLICT)
    end
  else
    vim.v.fcs_choice = 'ask'
  end
end

---Note whether a buffer has a file yet. Neovim always raises a dialog when one appears, so `:checktime` is no use then.
---@param buf integer
function M.record_existence(buf)
  local path = files.path_of(buf)
  vim.b[buf].threadhost_new = path and not files.exists(path) and 'missing' or nil
end

---@param buf integer
local function check_new(buf)
  if not files.exists(vim.api.nvim_buf_get_name(buf)) then
    return
  elseif not vim.bo[buf].modified or equals_disk(buf) then
    vim.api.nvim_buf_call(buf, function()
      vim.cmd('silent edit!')
    end)
  elseif vim.b[buf].threadhost_new == 'missing' then
    vim.b[buf].threadhost_new = 'warned'
    warn(buf, CONFLICT)
  end
end

---Reload a buffer if its file has changed and nothing would be lost.
---@param buf integer
function M.buffer(buf)
  local autocmd = vim.api.nvim_create_autocmd('FileChangedShell', { buffer = buf, callback = file_changed })
  checking = true
  local ok, err = pcall(function()
    if vim.b[buf].threadhost_new then
      check_new(buf)
    else
      vim.cmd(('silent checktime %d'):format(buf))
    end
  end)
  checking = false
  vim.api.nvim_del_autocmd(autocmd)
  if not ok then
    warn(buf, 'could not be reloaded: ' .. err)
  end
end

local scheduled = false

---Check every buffer, once for any number of calls in a row.
function M.soon()
  if not scheduled then
    scheduled = true
    vim.schedule(function()
      scheduled = false
      for buf in pairs(files.buffers()) do
        M.buffer(buf)
      end
    end)
  end
end

---Answer `workspace/applyEdit`. The host writes the same text to disk afterwards.
---@param params lsp.ApplyWorkspaceEditParams
---@return lsp.ApplyWorkspaceEditResult
function M.apply_edit(params)
  local changes = params.edit.documentChanges or {} --[[@as table[] ]]
  for uri, edits in pairs(params.edit.changes or {}) do
    table.insert(changes, { textDocument = { uri = uri }, edits = edits })
  end
  for _, change in ipairs(changes) do
    local identifier = change.textDocument
    change.buf = identifier and files.buffer_of(vim.uri_to_fname(identifier.uri))
    if not change.buf or not vim.bo[change.buf].modifiable then
      return { applied = false, failureReason = 'The file is not open for editing.' }
    elseif identifier.version and identifier.version ~= documents.version(change.buf) then
      return { applied = false, failureReason = 'The buffer has changed since.' }
    end
  end
  for _, change in ipairs(changes) do
    patch.apply(change.buf, change.edits)
    documents.resend(change.buf)
    -- The user's own `:checktime` may come before ours.
    vim.api.nvim_clear_autocmds({ group = group, buffer = change.buf })
    vim.api.nvim_create_autocmd('FileChangedShell', {
      group = group,
      buffer = change.buf,
      callback = function(event)
        if not checking then
          file_changed(event)
        end
      end,
    })
  end
  documents.flush()
  return { applied = true }
end

return M
