-- The dialogs that fill in an agent's form, one field at a time.
local task = require('threadhost.task')
local text = require('threadhost.text')

local M = {}

local SKIP, DONE = { title = '(Skip)' }, { title = 'Done' }

---@param field table
---@return { const: any, title: string, description?: string }[]?
local function choices(field)
  if field.type == 'boolean' then
    return { { const = true, title = 'Yes' }, { const = false, title = 'No' } }
  end
  local listed = field.oneOf or field.anyOf or field.enum
  return listed
    and vim.tbl_map(function(item)
      return type(item) == 'table' and item or { const = item, title = item }
    end, listed)
end

---@param choice table
---@return string
local function describe(choice)
  return (choice.title or choice.const) .. (choice.description and ': ' .. choice.description or '')
end

---@async
---@param label string
---@param field table
---@param required boolean
---@return any[]?
local function pick_several(label, field, required)
  local items, chosen = choices(field.items) or {}, {} ---@type table[], table<table, boolean>
  for _, item in ipairs(items) do
    chosen[item] = vim.list_contains(field.default or {}, item.const)
  end
  while true do
    local values = {}
    for _, item in ipairs(items) do
      values[#values + 1] = chosen[item] and item.const or nil
    end
    local skipped = #values == 0 and not required
    local fits = skipped or (#values >= (field.minItems or 0) and #values <= (field.maxItems or math.huge))
    local choice = task.select(label, vim.list_extend(fits and { DONE } or {}, items), function(item)
      return item == DONE and DONE.title or (chosen[item] and '[x] ' or '[ ] ') .. describe(item)
    end)
    if choice == DONE then
      return not skipped and values or nil
    end
    chosen[choice] = not chosen[choice]
  end
end

---@param field table
---@param answer string
---@return any value
---@return string? err
local function parse(field, answer)
  if field.type == 'number' or field.type == 'integer' then
    local number = tonumber(answer)
    if not (number and math.abs(number) < math.huge) or (field.type == 'integer' and number % 1 ~= 0) then
      return nil, field.type == 'integer' and 'a whole number' or 'a number'
    end
    local low, high = number < (field.minimum or number), number > (field.maximum or number)
    return number, low and 'at least ' .. field.minimum or high and 'at most ' .. field.maximum or nil
  end
  local length = text.length(answer)
  local short, long = length < (field.minLength or 1), length > (field.maxLength or length)
  local limit = text.count(short and (field.minLength or 1) or field.maxLength or 0, 'character')
  return answer, short and 'at least ' .. limit or long and 'at most ' .. limit or nil
end

---@async
---@param label string
---@param field table
---@param required boolean
---@return any value Nothing if it was skipped
local function ask(label, field, required)
  local items = choices(field)
  if field.type == 'array' then
    return pick_several(label, field, required)
  elseif items then
    return task.select(label, vim.list_extend(items, { not required and SKIP or nil }), describe).const
  end
  local hint, answer = not required and 'optional' or nil, field.default and tostring(field.default)
  while true do
    answer = task.input(hint and ('%s (%s):'):format(label, hint) or label .. ':', answer)
    if answer == '' and not required then
      return nil
    end
    local value, err = parse(field, answer)
    if not err then
      return value
    end
    hint = err
  end
end

---@async
---@param schema table
---@return table content
function M.fill(schema)
  local fields, required, content = schema.properties or {}, schema.required or {}, vim.empty_dict()
  -- Decoding loses the order of an object's keys, so the required fields come first and the rest by name.
  local names = vim.list_slice(required)
  for name in vim.spairs(fields) do
    names[#names + 1] = not vim.list_contains(required, name) and name or nil
  end
  for position, name in ipairs(names) do
    local field = fields[name] or {}
    content[name] =
      ask(describe({ title = field.title or name, description = field.description }), field, position <= #required)
  end
  return content
end

return M
