-- Coroutine helpers for asynchronous code. A function marked `@async` must run inside `task.run`.
local text = require('threadhost.text')

local M = {}

---@class threadhost.Failure An expected error: it is shown as a sentence, with no traceback
---@field message? string None if the user only dismissed a dialog
---@field code? string

---@param message string
---@param level? integer
function M.notify(message, level)
  vim.notify(message, level or vim.log.levels.INFO, { title = 'threadhost' })
end

---End the running task.
---@param message? string
---@param code? string
---@return any never So that `value or fail()` has a type
function M.fail(message, code)
  error({ message = message, code = code })
end

---Call `body`, and return how it failed in place of raising.
---@param body function
---@param ... any
---@return threadhost.Failure? failure
---@return any result
function M.try(body, ...)
  local ok, result = xpcall(body, function(raised)
    return type(raised) == 'table' and raised or { message = debug.traceback(tostring(raised), 2), code = 'bug' }
  end, ...)
  if ok then
    return nil, result
  end
  return result
end

---Start `body`, and tell the user if it fails.
---@param body function
---@param ... any
function M.run(body, ...)
  coroutine.wrap(function(...)
    local failure = M.try(body, ...)
    if failure and failure.message then
      M.notify('threadhost: ' .. failure.message, failure.code == 'bug' and vim.log.levels.ERROR or vim.log.levels.WARN)
    end
  end)(...)
end

---As `try`, for code that cannot be a task, such as completion. Neovim takes no keys meanwhile.
---@param timeout integer Milliseconds
---@param body function
---@return threadhost.Failure? failure
---@return any result
function M.block(timeout, body)
  local outcome
  M.run(function()
    outcome = { M.try(body) }
  end)
  vim.wait(timeout, function()
    return outcome ~= nil
  end)
  if not outcome then
    return { message = ('No answer within %d seconds.'):format(timeout / 1000) }
  end
  return outcome[1], outcome[2]
end

---Wait until `start` calls back, and return what it passed; or nothing, after `timeout`. Later calls are ignored.
---@async
---@param start fun(done: function)
---@param timeout? integer Milliseconds
---@return any ...
function M.await(start, timeout)
  local waiter, results, timer = coroutine.running(), nil, nil
  local suspended = false
  local function done(...)
    if results then
      return
    end
    results = vim.F.pack_len(...)
    if timer and not timer:is_closing() then
      timer:close()
    end
    if suspended then
      assert(coroutine.resume(waiter))
    end
  end
  start(done)
  if not results then
    timer = timeout and vim.defer_fn(done, timeout)
    suspended = true
    coroutine.yield()
  end
  return vim.F.unpack_len(results)
end

---@async
---@param milliseconds integer
function M.sleep(milliseconds)
  M.await(function() end, milliseconds)
end

---Let the user pick one of `items`. Dismissing the picker ends the task.
---@async
---@generic T
---@param prompt string
---@param items T[]
---@param label? fun(item: T): string
---@return T
function M.select(prompt, items, label)
  local function format_item(item)
    return text.one_line((label or tostring)(item))
  end
  local choice = M.await(function(done)
    local options = { prompt = text.one_line(prompt), format_item = format_item, kind = 'threadhost' }
    vim.ui.select(items, options, vim.schedule_wrap(done))
  end)
  if choice == nil then
    M.fail()
  end
  return choice
end

---@async
---@param question string
---@param yes string
---@param no? string
---@return boolean
function M.confirm(question, yes, no)
  return M.select(question, { yes, no or 'Cancel' }) == yes
end

---Ask for a line of text. Dismissing the dialog ends the task.
---@async
---@param prompt string
---@param default? string
---@return string
function M.input(prompt, default)
  local answer = M.await(function(done)
    vim.ui.input({ prompt = text.one_line(prompt) .. ' ', default = default }, vim.schedule_wrap(done))
  end)
  return answer or M.fail()
end

return M
