-- The dialogs that fill in an agent's form, one field at a time. The host checks each answer.
local connection = require('threadhost.connection')
local task = require('threadhost.task')
local text = require('threadhost.text')

local M = {}

local CHECK_TIMEOUT = 30000
local SKIP, DONE = { label = '(Skip)' }, { label = 'Done' }
local BOOLEANS = { { value = true, label = 'Yes' }, { value = false, label = 'No' } }

---@param item { label: string, description?: string }
---@return string
local function describe(item)
  return item.label .. (item.description and ': ' .. item.description or '')
end

---@async
---@param label string
---@param field protocol.FormField
---@param initial any
---@return any[]?
local function pick_several(label, field, initial)
  local choices, chosen = field.choices or {}, {} ---@type protocol.Choice[], table<table, boolean>
  for _, choice in ipairs(choices) do
    chosen[choice] = type(initial) == 'table' and vim.list_contains(initial, choice.value)
  end
  repeat
    local picked = task.select(label, vim.list_extend({ DONE }, choices), function(item)
      return item == DONE and DONE.label or (chosen[item] and '[x] ' or '[ ] ') .. describe(item)
    end)
    chosen[picked] = not chosen[picked]
  until picked == DONE
  local values = {}
  for _, choice in ipairs(choices) do
    values[#values + 1] = chosen[choice] and choice.value or nil
  end
  return (#values > 0 or field.required) and values or nil
end

---@async
---@param label string
---@param field protocol.FormField
---@param initial any
---@return any value Nothing if it was skipped
local function ask(label, field, initial)
  if field.type == 'choices' then
    return pick_several(label, field, initial)
  elseif field.type == 'choice' or field.type == 'boolean' then
    local choices = vim.list_slice(field.type == 'boolean' and BOOLEANS or field.choices or {})
    return task.select(label, vim.list_extend(choices, { not field.required and SKIP or nil }), describe).value
  end
  label = label .. (field.required and ':' or ' (optional):')
  local answer
  if field.secret then
    -- vim.ui.input cannot hide what is typed.
    local typed, secret = pcall(vim.fn.inputsecret, { prompt = text.one_line(label) .. ' ', cancelreturn = false })
    answer = typed and secret or task.fail()
  else
    answer = task.input(label, initial and tostring(initial))
  end
  return answer ~= '' and answer or nil
end

---@async
---@param thread_id string
---@param question protocol.Question
---@return table content
function M.fill(thread_id, question)
  local content = vim.empty_dict()
  for _, field in ipairs(question.fields or {}) do
    local value, err = field.default, nil
    repeat
      value = ask(describe(field) .. (err and (' (%s)'):format(err) or ''), field, value)
      content[field.name] = value
      local params = { threadId = thread_id, entryId = question.id, content = content }
      -- Keys must wait for the next dialog. Otherwise an early answer would run as Normal mode commands.
      local failure, checked = task.block(CHECK_TIMEOUT, function()
        return connection.request('question/check', params)
      end)
      err = failure and task.fail(failure.message, failure.code) or checked.errors[field.name]
    until not err
  end
  return content
end

return M
