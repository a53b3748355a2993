-- The `rename` and `format` tools. They edit buffers, so that undo works, and then save, as most agents read the disk.
local diagnostics = require('threadhost.tools.diagnostics')
local locations = require('threadhost.tools.locations')
local servers = require('threadhost.tools.servers')
local task = require('threadhost.task')

---@type table<string, async fun(arguments: table, run: threadhost.ToolRun): string>
local M = {}

-- File types in which a heading, key, tag or label may hold spaces or punctuation.
local FREE_NAMES = vim.split('markdown rst tex typst json jsonc yaml toml html xml vue svelte terraform', ' ')
local UNSAVED = ' (not saved: it has unsaved changes)'

---Fail if the edit that a server has worked out must no longer be made.
---@param buf integer
---@param tick integer
---@param run threadhost.ToolRun
local function check_still_valid(buf, tick, run)
  if run.cancelled then
    task.fail('The call was withdrawn.')
  elseif not vim.api.nvim_buf_is_loaded(buf) or vim.b[buf].changedtick ~= tick then
    task.fail('The file changed meanwhile, so nothing was done.')
  end
end

---@param buf integer
---@param had_changes boolean
---@param run threadhost.ToolRun
---@return string name With a remark if it was not saved
local function save(buf, had_changes, run)
  if had_changes then
    return locations.name(buf, run) .. UNSAVED
  end
  local ok, err = pcall(vim.api.nvim_buf_call, buf, function()
    vim.cmd('silent update')
  end)
  return locations.name(buf, run)
    .. (ok and '' or (' (not saved: %s)'):format(tostring(err):match('E%d+: [^\n]*') or err))
end

---The files whose text a workspace edit changes.
---@param edit lsp.WorkspaceEdit
---@return string[]
local function edited_paths(edit)
  local uris = edit.documentChanges and {} or vim.tbl_keys(edit.changes or {})
  for _, change in
    ipairs(edit.documentChanges or {} --[[@as table[] ]])
  do
    uris[#uris + 1] = change.textDocument and change.textDocument.uri
  end
  return vim.tbl_map(vim.uri_to_fname, uris)
end

---Fail if a name cannot be an identifier. Many servers would write it into the files all the same.
---@param name string
---@param buf integer
local function check_name(name, buf)
  local plain = name:gsub('^`[^`%c]+`$', 'quoted'):gsub('^r#', ''):gsub("^[#@']+", ''):gsub("[?!']+$", '')
  local is_identifier = vim.api.nvim_buf_call(buf, function()
    return vim.fn.match(plain, [[^\d\@!\%(\k\|[$]\)\+$]]) == 0
  end)
  if
    not (is_identifier or (vim.list_contains(FREE_NAMES, vim.bo[buf].filetype) and name:find('^[^%c]*[^%c ][^%c]*$')))
  then
    task.fail(('"%s" is not a valid name in this file, so nothing was renamed.'):format(name))
  end
end

function M.rename(arguments, run)
  local buf, position = locations.position(run)
  check_name(arguments.newName, buf)
  local tick = vim.b[buf].changedtick
  local client = servers.clients('textDocument/rename', buf)[1]
    or task.fail('No language server can rename in this file.')
  local params = vim.tbl_extend('error', position(client), { newName = arguments.newName })
  local edit = servers.request(client, 'textDocument/rename', params, buf) or {}
  check_still_valid(buf, tick, run)
  local had_changes, names = {}, {}
  for _, path in ipairs(edited_paths(edit)) do
    if not locations.allowed(path, run) then
      task.fail(('The rename would change %s, which is outside the workspace.'):format(path))
    end
    local edited = locations.load_current(path)
    had_changes[edited] = vim.bo[edited].modified
  end
  if not next(had_changes) then
    task.fail('There is nothing to rename at that position.')
  end
  vim.lsp.util.apply_workspace_edit(edit, client.offset_encoding)
  for edited, modified in pairs(had_changes) do
    names[#names + 1] = vim.api.nvim_buf_is_valid(edited) and save(edited, modified, run) or nil
  end
  table.sort(names)
  local report = ('Renamed to %s in %d file(s):\n%s'):format(arguments.newName, #names, locations.join_lines(names, ''))
  -- Only the language knows its reserved words, and which names are taken.
  local errors = diagnostics.errors(vim.tbl_keys(had_changes), run)
  return errors == '' and report or ('%s\n\nThese files now have errors:\n%s'):format(report, errors)
end

function M.format(_, run)
  local buf = locations.buffer(run)
  local client = servers.clients('textDocument/formatting', buf)[1]
    or task.fail('No language server formats this file.')
  local tick, had_changes = vim.b[buf].changedtick, vim.bo[buf].modified
  local params = vim.api.nvim_buf_call(buf, vim.lsp.util.make_formatting_params)
  local edits = servers.request(client, 'textDocument/formatting', params, buf) or {}
  check_still_valid(buf, tick, run)
  local before = vim.api.nvim_buf_get_lines(buf, 0, -1, true)
  vim.lsp.util.apply_text_edits(edits, buf, client.offset_encoding)
  if vim.deep_equal(before, vim.api.nvim_buf_get_lines(buf, 0, -1, true)) then
    vim.bo[buf].modified = had_changes
    return ('No changes to %s.'):format(locations.name(buf, run))
  end
  return ('Formatted %s.'):format(save(buf, had_changes, run))
end

return M
