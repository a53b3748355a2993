-- A renderer for each kind of entry. A kind that is not here is not drawn.
local State = require('threadhost.state')
local answers = require('threadhost.ui.answers')
local content = require('threadhost.ui.content')
local files = require('threadhost.files')
local text = require('threadhost.text')

local OUTPUT_LINES = 500

local CALL_STYLES = {
  pending = { '○', 'ThreadhostMuted' },
  running = { '●', 'ThreadhostRunning' },
  completed = { '✓', 'ThreadhostMuted' },
  failed = { '✗', 'ThreadhostError' },
  cancelled = { '⊘', 'ThreadhostMuted' },
}
local PLAN_BOXES = { completed = '[x]', in_progress = '[>]' }
local QUESTION_OUTCOMES = { accept = 'Answered', decline = 'Declined' }

---@param call? protocol.ToolCall
---@return table
local function input_fields(call)
  return call and type(call.input) == 'table' and call.input or {}
end

---A call's title. That of an editor tool is followed by its symbol and file, as in `editor: hover greet a.lua:2`.
---@param title string
---@param call? protocol.ToolCall
---@param cwd string
---@return string
local function call_title(title, call, cwd)
  local tool = call and call.editor and call.editor.tool or title:match('^editor: ([%w_-]+)$')
  if not tool then
    return title
  end
  local input = input_fields(call)
  input = input.server == 'editor' and type(input.arguments) == 'table' and input.arguments or input -- From Codex
  local words = { 'editor: ' .. tool }
  words[#words + 1] = input.symbol or input.query
  words[#words + 1] = input.newName and '→ ' .. tostring(input.newName)
  words[#words + 1] = input.path and files.label(tostring(input.path), cwd, input.line and tostring(input.line))
  return table.concat(vim.tbl_map(tostring, words), ' ')
end

---Add a call's input and content. A diff stands for the input, and a plan is shown as Markdown.
---@param block threadhost.Block
---@param call? protocol.ToolCall
---@param contents protocol.CallContent[]
---@param cwd string
---@param options { pending: boolean, limit?: integer }
local function add_call_body(block, call, contents, cwd, options)
  local input, fields = call and call.input, input_fields(call)
  local plan = type(fields.plan) == 'string' and fields.plan or nil
  if plan then
    input = vim.deepcopy(fields)
    input.plan = nil
    contents = vim.tbl_filter(function(item)
      return vim.tbl_get(item, 'content', 'text') ~= plan
    end, contents)
    content.prose(block, plan)
  end
  if not content.has_diff(contents) and not (plan and vim.tbl_isempty(input)) then
    content.fields(block, input, options.limit)
  end
  content.tool_content(block, contents, cwd, {
    pending = options.pending,
    limit = options.limit,
    replace_all = fields.replace_all == true,
    markdown = call and call.toolKind == 'switch_mode',
  })
end

---`streaming` is true for text that may still grow. Its last line is left open, so that more can be added in place.
---@type table<string, fun(block: threadhost.Block, entry: protocol.Entry, state: threadhost.State, live: boolean)>
local draw = {}

function draw.message(block, entry, _, streaming)
  local body = State.text(entry):gsub('^[\r\n]+', '')
  if streaming then
    block:text(body)
  else
    block:markdown(body:sub(1, #body - #body:reverse():match('^%s*')))
  end
end

draw.subagentMessage = draw.message

function draw.steer(block, entry, state)
  block:line('## You, during the turn')
  block:line('')
  content.prompt(block, entry.prompt, state.thread.cwd)
  block:line('')
  block:line('## ' .. state.thread.agent)
end

function draw.thought(block, entry, _, streaming)
  block:line('◇ Thinking', 'ThreadhostMuted')
  block.fold = not streaming and #block.lines or nil
  block:text(State.text(entry), '> ')
  if not streaming then
    block:line('>') -- Ends the quote's paragraph, which would take in the next line.
  end
end

function draw.media(block, entry, state)
  content.attachment(block, entry.content, state.thread.cwd)
end

function draw.toolCall(block, entry, state)
  ---@cast entry protocol.ToolCall
  local cwd, style = state.thread.cwd, CALL_STYLES[entry.status] or CALL_STYLES.pending
  local locations = vim.tbl_map(function(location)
    return { path = files.absolute(location.path, cwd), line = location.line }
  end, entry.locations)
  block.target = #locations > 0 and { locations = locations } or nil
  local title = call_title(entry.title, entry, cwd):gsub(vim.pesc(cwd .. '/'), '')
  block:line(('%s %s%s'):format(style[1], entry.subagent and 'Subagent: ' or '', text.shorten(title, 200)), style[2])
  block.fold = #block.lines
  if not content.has_diff(entry.content) then
    for _, location in ipairs(locations) do
      block:line(files.label(location.path, cwd, location.line), 'ThreadhostPath', { locations = { location } })
    end
  end
  if entry.omitted and content.has_diff(entry.content) then
    return -- A diff of the cut texts would be wrong.
  end
  add_call_body(block, entry, entry.content, cwd, { pending = false, limit = OUTPUT_LINES })
  if #entry.content == 0 then
    content.fields(block, entry.output, OUTPUT_LINES)
  end
end

function draw.permission(block, entry, state)
  ---@cast entry protocol.Permission
  local pending, cwd = entry.status == 'pending', state.thread.cwd
  local call = state.entries[entry.toolCallId] --[[@as protocol.ToolCall?]]
  local title = call_title(entry.title, call, cwd)
  if pending then
    block:text('? ' .. title, nil, 'ThreadhostWaiting')
    block.target = { entry = entry }
    local subagent = state.entries[entry.parentId or call and call.parentId]
    if subagent then
      block:line('Asked by the subagent: ' .. text.shorten(subagent.title, 100), 'ThreadhostMuted')
    end
  else
    local reason = entry.reason and (' ("%s")'):format(entry.reason) or ''
    block:line(('» %s%s: %s'):format(answers.given(entry), reason, text.shorten(title, 200)), 'ThreadhostMuted')
    block.fold = #block.lines
  end
  if entry.omitted then
    return
  end
  -- Nothing here is cut short: the user is to see all that they allow.
  add_call_body(block, call, entry.content, cwd, { pending = pending })
  for number, answer in ipairs(pending and answers.offered(entry) or {}) do
    block:line(('%d. %s'):format(number, answer.label), 'ThreadhostChoice', { entry = entry, choice = answer })
  end
end

function draw.question(block, entry)
  if entry.status ~= 'pending' then
    return block:line(
      ('» %s: %s'):format(QUESTION_OUTCOMES[entry.action] or 'Not answered', entry.message),
      'ThreadhostMuted'
    )
  end
  block.target = { entry = entry }
  block:text('? ' .. entry.message, nil, 'ThreadhostWaiting')
  if entry.url then
    block:line(entry.url)
  end
  block:line(entry.url and '1. Open the link' or '1. Answer', 'ThreadhostChoice', { entry = entry, choice = 'accept' })
  block:line('2. Decline', 'ThreadhostChoice', { entry = entry, choice = 'decline' })
end

function draw.plan(block, entry)
  for _, item in ipairs(entry.items) do
    local line = ('- %s %s'):format(PLAN_BOXES[item.status] or '[ ]', item.content)
    block:line(line, item.status == 'in_progress' and 'ThreadhostRunning' or nil)
  end
end

function draw.notice(block, entry)
  block:text('! ' .. entry.text, nil, 'ThreadhostNotice')
end

return draw
