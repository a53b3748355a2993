-- A language server for `.txt` files that reports only when the test says so. The argument is its extra capabilities.
local capabilities =
  vim.tbl_extend('error', { textDocumentSync = { openClose = true, change = 1, save = true } }, (...))
local held = { opened = {}, pulls = {}, saves = 0 }
package.loaded.held = held

local function items(messages)
  local start = { line = 0, character = 0 }
  return vim.tbl_map(function(message)
    return { range = { start = start, ['end'] = start }, severity = 1, message = message }
  end, messages)
end

local function start(dispatchers)
  ---Report on the text of the nth `didOpen`.
  function held.publish(nth, messages, versioned)
    local document = held.opened[nth]
    local params =
      { uri = document.uri, version = versioned and document.version or nil, diagnostics = items(messages) }
    dispatchers.notification('textDocument/publishDiagnostics', params)
  end
  function held.progress(kind)
    dispatchers.notification('$/progress', { token = 'work', value = { kind = kind, title = 'Checking' } })
  end
  function held.answer(messages, code)
    for _, reply in ipairs(held.pulls) do
      reply(code and { code = code, message = 'No luck' }, { kind = 'full', items = items(messages) })
    end
    held.pulls = {}
  end
  return {
    request = function(method, _, reply, own)
      if method == 'initialize' then
        reply(nil, { capabilities = capabilities })
      elseif method == 'textDocument/diagnostic' and not own then -- Not those that Neovim makes for itself.
        table.insert(held.pulls, reply)
      end
      return true, 1
    end,
    notify = function(method, params)
      held.opened[#held.opened + 1] = method == 'textDocument/didOpen' and params.textDocument or nil
      held.saves = held.saves + (method == 'textDocument/didSave' and 1 or 0)
      return true
    end,
    is_closing = function()
      return false
    end,
    terminate = function() end,
  }
end

vim.lsp.config('held', { cmd = start, filetypes = { 'text' }, root_dir = vim.fn.getcwd() })
vim.lsp.enable('held')
