-- Entries that the host sent without their long strings.
local connection = require('threadhost.connection')

local M = {}

---The long strings that can be shown here, each with the table and the key that hold it. Images and sound are only named.
---@param entry protocol.Entry
---@return { id: string, holder: table, key: string|integer }[]
local function texts(entry)
  local found = {}
  for _, omitted in ipairs(entry.omitted or {}) do
    local holder, key = { entry }, 1
    for _, step in ipairs(omitted.path) do
      holder, key = holder[key], type(step) == 'number' and step + 1 or step
    end
    if not ((key == 'data' or key == 'blob') and holder.mimeType) then
      table.insert(found, { id = omitted.id, holder = holder, key = key })
    end
  end
  return found
end

---@param entry protocol.Entry
---@return boolean
function M.lacks_text(entry)
  return entry.omitted ~= nil and #texts(entry) > 0
end

---A copy of the entry with all its text.
---@async
---@param thread_id string
---@param entry protocol.Entry
---@return protocol.Entry
function M.with_text(thread_id, entry)
  local whole = vim.deepcopy(entry)
  for _, text in ipairs(texts(whole)) do
    local parts = {}
    repeat
      local reply = connection.request('content/read', { threadId = thread_id, id = text.id, part = #parts })
      table.insert(parts, reply.text)
    until #parts >= reply.parts
    text.holder[text.key] = table.concat(parts)
  end
  whole.omitted = nil
  return whole
end

return M
