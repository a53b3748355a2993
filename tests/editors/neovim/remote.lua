-- Loaded into the Neovim under test. Runs the Lua that the test sends on stdin, as JSON-RPC, one message a line.
local ui = { notices = {} }
package.loaded.ui = ui

function vim.notify(message, level)
  table.insert(ui.notices, { message = message, error = level == vim.log.levels.ERROR })
end

-- Dialogs wait for the test to answer them, as those of picker plugins wait for the user.
function vim.ui.select(items, options, done)
  ui.dialog = { prompt = options.prompt, labels = vim.tbl_map(options.format_item, items) }
  function ui.answer(position)
    ui.dialog = nil
    done(items[position], position)
  end
end

function vim.ui.input(options, done)
  ui.dialog = { prompt = options.prompt }
  function ui.answer(text)
    ui.dialog = nil
    done(text)
  end
end

local channel
local function serve(line)
  local request = vim.json.decode(line)
  local ok, result = xpcall(function()
    local chunk = loadstring('return ' .. request.params.code) or assert(loadstring(request.params.code))
    return chunk(unpack(request.params.arguments))
  end, debug.traceback)
  local reply = { id = request.id, [ok and 'result' or 'error'] = result == nil and vim.NIL or result }
  vim.fn.chansend(channel, vim.json.encode(reply) .. '\n')
end

local partial = ''
channel = vim.fn.stdioopen({
  on_stdin = function(_, lines)
    if vim.deep_equal(lines, { '' }) then -- The test run has gone.
      vim.cmd('qall!')
    end
    lines[1] = partial .. lines[1]
    partial = table.remove(lines)
    for _, line in ipairs(lines) do
      serve(line)
    end
  end,
})
