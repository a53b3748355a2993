-- The list of a conversation's blocks, in order.
local Block = require('threadhost.ui.block')
local State = require('threadhost.state')
local abridged = require('threadhost.abridged')
local draw = require('threadhost.ui.turn')
local draw_entry = require('threadhost.ui.entries')

local M = {}

---@class threadhost.Part The description of a block to draw. It is drawn again when `source` or `variant` changes
---@field key string
---@field source? table
---@field variant any
---@field draw fun(block: threadhost.Block, part: threadhost.Part, state: threadhost.State)
---@field turn? protocol.Turn
---@field entry? protocol.Entry
---@field depth? integer How many subagents deep an entry is
---@field streaming? boolean Text that may still grow
---@field no_gap? boolean No blank line before it

---@param block threadhost.Block
---@param part threadhost.Part
---@param state threadhost.State
local function add_entry(block, part, state)
  if not part.no_gap then
    block:line('')
  end
  block.indent = ('  '):rep(part.depth)
  draw_entry[part.entry.kind](block, part.entry, state, part.streaming)
  if abridged.lacks_text(part.entry) then
    block:choice('Load all of it', { abridged = part.entry })
  end
end

---Whether an entry is folded. Such entries have no blank line between them.
---@param entry protocol.Entry
---@return boolean
local function compact(entry)
  return entry.kind == 'toolCall'
    or entry.kind == 'thought'
    or (entry.kind == 'permission' and not State.is_pending_input(entry))
end

---The id of the subagent's call to draw an entry under. What waits for an answer stays at the end, where it is seen.
---@param state threadhost.State
---@param entry protocol.Entry
---@return string?
local function parent_of(state, entry)
  if State.is_pending_input(entry) then
    return nil
  end
  return entry.parentId or (state.entries[entry.toolCallId] or {}).parentId
end

---A turn's entries in the order of drawing: a subagent's follow its call, if that is in the same turn.
---@param state threadhost.State
---@param ids string[]
---@return { entry: protocol.Entry, depth: integer }[]
local function nested(state, ids)
  local roots, children, ordered = {}, {}, {}
  for _, id in ipairs(ids) do
    local entry = state.entries[id]
    table.insert(children[parent_of(state, entry)] or roots, entry)
    children[id] = {}
  end
  ---@param entry protocol.Entry
  ---@param depth integer
  local function add(entry, depth)
    ordered[#ordered + 1] = draw_entry[entry.kind] and { entry = entry, depth = depth } or nil
    for _, child in ipairs(children[entry.id]) do
      add(child, depth + 1)
    end
  end
  for _, entry in ipairs(roots) do
    add(entry, parent_of(state, entry) and 1 or 0)
  end
  return ordered
end

---@param parts threadhost.Part[]
---@param state threadhost.State
---@param turn protocol.Turn
---@param ids string[]
local function add_entries(parts, state, turn, ids)
  local ordered, after_compact = nested(state, ids), false
  for position, item in ipairs(ordered) do
    local entry = item.entry
    local streams = item.depth == 0 and (entry.kind == 'message' or entry.kind == 'thought')
    local streaming = streams and position == #ordered and turn.status == 'running'
    local no_gap = after_compact and compact(entry)
    table.insert(parts, {
      key = entry.id,
      source = entry,
      variant = (streaming and 2 or 0) + (no_gap and 1 or 0),
      draw = add_entry,
      turn = turn,
      entry = entry,
      depth = item.depth,
      streaming = streaming,
      no_gap = no_gap,
    })
    after_compact = compact(entry)
  end
end

---@param state threadhost.State
---@return threadhost.Part[]
function M.parts(state)
  local top = ('%s %s %s'):format(state.thread.title, state.older ~= nil, next(state.turns) == nil)
  local parts = { { key = 'top', variant = top, draw = draw.top } }
  for _, group in ipairs(state:order()) do
    local turn = state.turns[group.turn]
    local lacks_start = state.older and state.older.beforeEntry and state.older.beforeIndex == turn.index
    if not lacks_start then
      local queued = turn.status == 'queued'
      table.insert(parts, { key = 'prompt ' .. turn.id, variant = queued, draw = draw.prompt, turn = turn })
    end
    if turn.origin ~= 'agent' and (turn.startedAt or #group.entries > 0) then
      table.insert(parts, { key = 'agent ' .. turn.id, draw = draw.agent, turn = turn })
    end
    add_entries(parts, state, turn, group.entries)
    table.insert(parts, { key = 'ending ' .. turn.id, source = turn, draw = draw.ending, turn = turn })
  end
  table.insert(parts, { key = 'footer', variant = state.revision, draw = draw.footer })
  return parts
end

---@param part threadhost.Part
---@param state threadhost.State
---@return threadhost.Block
function M.block(part, state)
  local block = Block.new()
  -- An agent's JSON comes unchecked, and one odd entry must not hide the rest of the thread.
  local ok, err = pcall(part.draw, block, part, state)
  if not ok then
    block = Block.new()
    block:line('')
    block:line('! This could not be shown: ' .. vim.fs.basename(tostring(err)), 'ThreadhostError')
  end
  return block
end

return M
