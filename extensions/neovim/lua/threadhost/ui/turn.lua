-- Renderers for the parts of a conversation that are not entries: a turn's headings and ending, and the footer.
local content = require('threadhost.ui.content')
local marks = require('threadhost.comments.marks')
local text = require('threadhost.text')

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

---What to offer after an error, by its code: a label and a subcommand.
---@type table<string, [string, string][]>
local REMEDIES = {
  folderMissing = { { 'Continue in the current directory', 'relocate' } },
  setupFailed = { { 'Retry', 'branch setup' }, { 'Go on without setup', 'branch skip-setup' } },
}

---@type table<string, fun(block: threadhost.Block, part: threadhost.Part, state: threadhost.State)>
local draw = {}

function draw.top(block, _, state)
  block:line('# ' .. text.title(state.thread))
  if state.older then
    block:line('')
    block:line('↑ Earlier turns', 'ThreadhostChoice', { action = 'history' })
  elseif not next(state.turns) then
    block:line('')
    block:text(HINT, nil, 'ThreadhostMuted')
  end
end

function draw.prompt(block, part, state)
  local turn = assert(part.turn)
  block:line('')
  if turn.origin == 'agent' then
    return block:line(('## %s went on by itself'):format(state.thread.agent))
  end
  local origin = ORIGINS[turn.origin] or (turn.clientName ~= 'Neovim' and turn.clientName)
  block:line('## You' .. (origin and ', from ' .. origin or '') .. (turn.status == 'queued' and ' (queued)' or ''))
  block:line('')
  content.prompt(block, turn.prompt, state.thread.cwd)
end

---The heading of the agent's answer. A turn does not name its agent, which may have been another before a fork.
function draw.agent(block, part, state)
  local last_copied = state.turns[(state.thread.forkedFrom or {}).turnId]
  local copied = last_copied and part.turn.index <= last_copied.index
  block:line('')
  block:line('## ' .. (copied and 'Agent (before the fork)' or state.thread.agent))
end

function draw.ending(block, part)
  local turn = assert(part.turn)
  local err = turn.error
  block:line('')
  if err then
    block:text('✗ ' .. err.message, nil, 'ThreadhostError')
    if err.login then
      block:choice('Log in: ' .. table.concat(err.login, ' '), { action = 'login' })
    end
    for _, remedy in ipairs(REMEDIES[err.code] or {}) do
      block:choice(remedy[1], { command = remedy[2] })
    end
  elseif turn.status == 'cancelled' then
    block:line(turn.startedAt and '⊘ Stopped' or '⊘ Withdrawn', 'ThreadhostMuted')
  elseif STOP_MESSAGES[turn.stopReason] then
    block:line('! ' .. STOP_MESSAGES[turn.stopReason], 'ThreadhostNotice')
  end
  if (turn.changedFiles or 0) > 0 then
    block:choice('Review ' .. text.count(turn.changedFiles, 'changed file'), { action = 'review' })
  end
  if err and err.detail then
    block:line('◇ Details', 'ThreadhostMuted')
    block.fold = #block.lines
    content.fields(block, err.detail)
  end
  block.lines = #block.lines > 1 and block.lines or {}
end

---@param block threadhost.Block
---@param hold protocol.Hold
local function add_hold(block, hold)
  local plan = hold.continueAt and 'goes on at ' .. text.clock(hold.continueAt) or 'waits'
  block:line(('! Usage limit: the thread %s.'):format(plan), 'ThreadhostWaiting')
  block:choice('Go on now', { command = 'continue' })
  if hold.retryAt and not hold.continueAt then
    block:choice(('Go on at %s, when it resets'):format(text.clock(hold.retryAt)), { command = 'continue reset' })
  end
  block:choice('Hand over to another agent', { command = 'fork' })
  block:choice('Do not go on', { command = 'stop' })
end

---What holds for the thread now: a retry, a usage limit, background jobs, unsent comments and its branch.
function draw.footer(block, _, state)
  local thread = state.thread
  block:line('')
  if thread.retry then
    block:line(('↻ Retrying%s: %s'):format(text.attempt(thread.retry), thread.retry.reason), 'ThreadhostWaiting')
  end
  if thread.hold then
    add_hold(block, thread.hold)
  end
  for _, job in ipairs(thread.background or {}) do
    block:line('● In the background: ' .. text.shorten(job.description, 200), 'ThreadhostRunning', { job = job })
  end
  local drafts = #marks.drafts(thread.id)
  if drafts > 0 then
    block:choice('Send ' .. text.count(drafts, 'comment'), { command = 'submit' })
  end
  local worktree = thread.worktree
  if worktree and worktree.removed then
    block:line('! The worktree was discarded.', 'ThreadhostMuted')
    block:choice('Go on in a fork', { command = 'fork' })
  elseif worktree and state.branch_summary and thread.status == 'idle' and next(state.turns) then
    block:choice(('Branch: %s'):format(state.branch_summary), { command = 'branch' })
  end
  block.lines = #block.lines > 1 and block.lines or {}
end

return draw
