-- The list of a conversation's blocks, in order.
local Block = require('threadhost.ui.block')
local State = require('threadhost.state')
local content = require('threadhost.ui.content')
local draw_entry = require('threadhost.ui.entries')
local text = require('threadhost.text')

local M = {}

local ORIGINS = { cli = 'the terminal', sync = 'the orchestrator', transcript = 'an outside session' }
local STOP_MESSAGES = {
  max_tokens = 'The answer reached its length limit.',
  max_turn_requests = 'The turn reached its limit of requests.',
  refusal = 'The agent refused to go on.',
}
local HINT = [[
Write a prompt below. Send it with Enter, or with
Ctrl-S in Insert mode. @ names a file, and / starts
a command. g? lists the keys.]]

---@class threadhost.Part The description of a block to draw. It is drawn again when `source` or `variant` changes
---@field key string
---@field source? table
---@field variant any
---@field draw fun(block: threadhost.Block, part: threadhost.Part, state: threadhost.State)
---@field turn? protocol.Turn
---@field entry? protocol.Entry
---@field streaming? boolean Text that may still grow
---@field no_gap? boolean No blank line before it

---@type table<string, fun(block: threadhost.Block, part: threadhost.Part, state: threadhost.State)>
local draw = {}

function draw.top(block, _, state)
  block:line('# ' .. text.title(state.thread))
  if state.has_more then
    block:line('')
    block:line('↑ Earlier turns', 'ThreadhostChoice', { action = 'history' })
  elseif not next(state.turns) then
    block:line('')
    block:text(HINT, nil, 'ThreadhostMuted')
  end
end

function draw.prompt(block, part, state)
  local turn = assert(part.turn)
  local origin = ORIGINS[turn.origin] or (turn.clientName ~= 'Neovim' and turn.clientName)
  block:line('')
  block:line('## You' .. (origin and ', from ' .. origin or '') .. (turn.status == 'queued' and ' (queued)' or ''))
  block:line('')
  for _, item in ipairs(turn.prompt) do
    if item.type == 'text' then
      block:markdown(vim.trim(item.text))
    else
      content.attachment(block, item, state.thread.cwd)
    end
  end
end

---The heading of the agent's answer. A turn does not name its agent, which may have been another before a fork.
function draw.agent(block, part, state)
  local last_copied = state.turns[(state.thread.forkedFrom or {}).turnId]
  local copied = last_copied and part.turn.index <= last_copied.index
  block:line('')
  block:line('## ' .. (copied and 'Agent (before the fork)' or state.thread.agent))
end

function draw.entry(block, part, state)
  if not part.no_gap then
    block:line('')
  end
  draw_entry[part.entry.kind](block, part.entry, state, part.streaming)
end

function draw.ending(block, part)
  local turn = assert(part.turn)
  block:line('')
  if turn.error then
    block:text('✗ ' .. turn.error.message, nil, 'ThreadhostError')
    if turn.error.login then
      block:line('→ Log in: ' .. table.concat(turn.error.login, ' '), 'ThreadhostChoice', { action = 'login' })
    end
  elseif turn.status == 'cancelled' then
    block:line(turn.startedAt and '⊘ Stopped' or '⊘ Withdrawn', 'ThreadhostMuted')
  elseif STOP_MESSAGES[turn.stopReason] then
    block:line('! ' .. STOP_MESSAGES[turn.stopReason], 'ThreadhostNotice')
  end
  if (turn.changedFiles or 0) > 0 then
    block:line(
      ('→ Review %s'):format(text.count(turn.changedFiles, 'changed file')),
      'ThreadhostChoice',
      { action = 'review' }
    )
  end
  block.lines = #block.lines > 1 and block.lines or {}
end

---Whether an entry is folded. Such entries have no blank line between them.
---@param entry protocol.Entry
---@return boolean
local function compact(entry)
  return entry.kind == 'toolCall'
    or entry.kind == 'thought'
    or (entry.kind == 'permission' and not State.is_pending_input(entry))
end

---@param state threadhost.State
---@return threadhost.Part[]
function M.parts(state)
  local top = ('%s %s %s'):format(state.thread.title, state.has_more, next(state.turns) == nil)
  local parts = { { key = 'top', variant = top, draw = draw.top } }
  for _, group in ipairs(state:order()) do
    local turn, after_compact = state.turns[group.turn], false
    table.insert(
      parts,
      { key = 'prompt ' .. turn.id, variant = turn.status == 'queued', draw = draw.prompt, turn = turn }
    )
    if turn.startedAt or #group.entries > 0 then
      table.insert(parts, { key = 'agent ' .. turn.id, draw = draw.agent, turn = turn })
    end
    for position, id in ipairs(group.entries) do
      local entry = state.entries[id]
      if draw_entry[entry.kind] then
        local streams = entry.kind == 'message' or entry.kind == 'thought'
        local streaming = streams and position == #group.entries and turn.status == 'running'
        local no_gap = after_compact and compact(entry)
        local variant = (streaming and 2 or 0) + (no_gap and 1 or 0)
        table.insert(parts, {
          key = id,
          source = entry,
          variant = variant,
          draw = draw.entry,
          turn = turn,
          entry = entry,
          streaming = streaming,
          no_gap = no_gap,
        })
        after_compact = compact(entry)
      end
    end
    table.insert(parts, { key = 'ending ' .. turn.id, source = turn, draw = draw.ending, turn = turn })
  end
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
