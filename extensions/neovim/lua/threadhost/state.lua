-- The client's copy of one thread, updated from events as in docs/protocol.md. No editor calls and no I/O.

---@class protocol.Text
---@field chunks? string[] The plugin's own field: text appended since the entry last came whole

---@class threadhost.State
---@field seq integer
---@field thread protocol.Thread
---@field turns table<string, protocol.Turn>
---@field entries table<string, protocol.Entry>
---@field older? protocol.PageStart Where the page before the loaded ones ends
---@field revision integer Increases at every change but an append
---@field branch_summary? string How the worktree's branch stands, as last asked
---@field private sorted? { turn: string, entries: string[] }[]
local State = {}
State.__index = State

---@param snapshot protocol.Page
---@return threadhost.State
function State.new(snapshot)
  local self = setmetatable({ turns = {}, entries = {}, older = snapshot.older, revision = 0 }, State)
  self:catch_up(snapshot)
  return self
end

---@private
---@param objects table<string, table>
---@param object { id: string }
function State:put(objects, object)
  self.sorted = objects[object.id] and self.sorted
  objects[object.id] = object
end

---@private
---@param page protocol.History|protocol.Page
function State:merge(page)
  self.revision = self.revision + 1
  for _, turn in ipairs(page.turns) do
    self:put(self.turns, turn)
  end
  for _, entry in ipairs(page.entries) do
    self:put(self.entries, entry)
  end
end

---Apply the reply to a `thread/subscribe` with `afterSeq`.
---@param snapshot protocol.Page
function State:catch_up(snapshot)
  self.seq, self.thread = snapshot.seq, snapshot.thread
  self:merge(snapshot)
end

---Apply the reply to a `thread/history`.
---@param page protocol.History
function State:add_history(page)
  self.older = page.older
  self:merge(page)
end

---Apply one `thread/events` notification.
---@param batch protocol.Batch
function State:apply(batch)
  for _, event in ipairs(batch.events) do
    self.revision = self.revision + (event.type == 'append' and 0 or 1)
    if event.type == 'thread' then
      self.thread = event.thread
    elseif event.type == 'turn' then
      self:put(self.turns, event.turn)
    elseif event.type == 'entry' then
      self:put(self.entries, event.entry)
    elseif event.type == 'append' and self.entries[event.entryId] then
      -- Joining at every event would copy a long answer again and again.
      local entry = self.entries[event.entryId]
      entry.chunks = entry.chunks or {}
      table.insert(entry.chunks, event.text)
    end
  end
  self.seq = batch.seq
end

---@param entry protocol.Entry
---@return string
function State.text(entry)
  return entry.text .. table.concat(entry.chunks or {})
end

---@param objects table
---@return table[]
local function by_index(objects)
  local list = vim.tbl_values(objects)
  table.sort(list, function(a, b)
    return a.index < b.index
  end)
  return list
end

---The ids of the turns in order, each with the ids of its entries.
---@return { turn: string, entries: string[] }[]
function State:order()
  if not self.sorted then
    local groups = {}
    self.sorted = {}
    for position, turn in ipairs(by_index(self.turns)) do
      groups[turn.id] = {}
      self.sorted[position] = { turn = turn.id, entries = groups[turn.id] }
    end
    for _, entry in ipairs(by_index(self.entries)) do
      table.insert(groups[entry.turnId] or {}, entry.id)
    end
  end
  return self.sorted
end

---@param test? fun(turn: protocol.Turn): any
---@return protocol.Turn[] turns Oldest first
function State:turns_where(test)
  return vim.tbl_filter(test or function()
    return true
  end, by_index(self.turns))
end

---@param entry protocol.Entry
---@return boolean
function State.is_pending_input(entry)
  return entry.status == 'pending' and (entry.kind == 'permission' or entry.kind == 'question')
end

---The approvals and questions that wait for a person, oldest first.
---@return protocol.Entry[]
function State:pending()
  return by_index(vim.tbl_filter(State.is_pending_input, self.entries))
end

return State
