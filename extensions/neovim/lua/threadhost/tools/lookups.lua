-- The `definition`, `references`, `hover` and `symbols` tools.
local files = require('threadhost.files')
local locations = require('threadhost.tools.locations')
local servers = require('threadhost.tools.servers')
local task = require('threadhost.task')

---@type table<string, async fun(arguments: table, run: threadhost.ToolRun): string>
local M = {}

---Makes items from LSP positions, reading each file once. An item's text is that of its line.
---@return fun(uri: string, position: lsp.Position, client: vim.lsp.Client): threadhost.Item
local function locator()
  local lines = {}
  return function(uri, position, client)
    local path = vim.uri_to_fname(uri)
    if not lines[path] then
      local buf = files.buffer_of(path)
      lines[path] = buf and vim.api.nvim_buf_get_lines(buf, 0, -1, true)
        or files.exists(path) and vim.fn.readfile(path)
        or {}
    end
    local line = lines[path][position.line + 1] or ''
    local column = locations.column(line, vim.str_byteindex(line, client.offset_encoding, position.character, false))
    return { path = path, line = position.line + 1, column = column, text = locations.excerpt(line) }
  end
end

---@async
---@param method string
---@param run threadhost.ToolRun
---@param extra table More params
---@return threadhost.Item[]
local function request_locations(method, run, extra)
  local buf, position = locations.position(run)
  local items, locate = {}, locator()
  local replies = servers.ask(method, buf, function(client)
    return vim.tbl_extend('error', position(client), extra)
  end)
  for _, reply in ipairs(replies) do
    for _, found in ipairs(vim.islist(reply.result) and reply.result or { reply.result }) do
      table.insert(
        items,
        locate(found.uri or found.targetUri, (found.range or found.targetSelectionRange).start, reply.client)
      )
    end
  end
  return items
end

function M.definition(_, run)
  return locations.format_items(request_locations('textDocument/definition', run, {}), run, 'No definition found.')
end

function M.references(_, run)
  local items = request_locations('textDocument/references', run, { context = { includeDeclaration = true } })
  return locations.format_items(items, run, 'No references found.')
end

function M.hover(_, run)
  local texts = {}
  for _, reply in ipairs(servers.ask('textDocument/hover', locations.position(run))) do
    local markdown = vim.trim(table.concat(vim.lsp.util.convert_input_to_markdown_lines(reply.result.contents), '\n'))
    texts[#texts + 1] = markdown ~= '' and markdown or nil
  end
  return #texts > 0 and locations.truncate_text(table.concat(texts, '\n\n')) or 'No hover information.'
end

---Whether a language server is attached to some file in a folder.
---@param folder string
---@return boolean
local function is_served(folder)
  return vim.iter(pairs(files.buffers())):any(function(buf, path)
    return files.below(path, folder) ~= nil and #vim.lsp.get_clients({ bufnr = buf }) > 0
  end)
end

function M.symbols(arguments, run)
  if not (arguments.path or arguments.query) then
    task.fail('Give "path" or "query".')
  end
  local buf = arguments.path and locations.buffer(run)
  local uri, query = buf and vim.uri_from_bufnr(buf), vim.fn.tolower(buf and arguments.query or '')
  local items, locate = {}, locator()
  ---@param symbols table[]
  ---@param client vim.lsp.Client
  ---@param container? string
  local function add(symbols, client, container)
    for _, symbol in ipairs(symbols) do
      if vim.fn.tolower(symbol.name):find(query, 1, true) then
        local location = symbol.location or { uri = uri, range = symbol.selectionRange }
        local item =
          locate(location.uri, location.range and location.range.start or { line = 0, character = 0 }, client)
        local inside = container or symbol.containerName
        local kind = tostring(vim.lsp.protocol.SymbolKind[symbol.kind] or 'symbol'):lower()
        item.text = ('%s %s%s'):format(
          kind,
          symbol.name,
          type(inside) == 'string' and inside ~= '' and ' in ' .. inside or ''
        )
        table.insert(items, item)
      end
      add(type(symbol.children) == 'table' and symbol.children or {}, client, symbol.name)
    end
  end
  local replies = servers.ask(buf and 'textDocument/documentSymbol' or 'workspace/symbol', buf, function()
    return buf and { textDocument = { uri = uri } } or { query = arguments.query }
  end)
  for _, reply in ipairs(replies) do
    add(reply.result, reply.client)
  end
  if run.in_worktree and not buf then
    items = vim.tbl_filter(function(item)
      return locations.allowed(item.path, run)
    end, items)
    if #items == 0 and not is_served(run.cwd) then
      task.fail('No language server has this worktree open, so there is no telling. Give "path" first.')
    end
  end
  return locations.format_items(items, run, 'No symbols found.')
end

return M
