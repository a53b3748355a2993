-- Commands that find, start and import threads.
local attention = require('threadhost.attention')
local config = require('threadhost.config')
local connection = require('threadhost.connection')
local files = require('threadhost.files')
local panel = require('threadhost.ui.panel')
local task = require('threadhost.task')
local text = require('threadhost.text')
local threads = require('threadhost.threads')

local M = {}

local MORE = {}

---The agents' names as last listed, for completion.
---@type string[]
M.agent_names = {}

---@async
---@return protocol.AgentInfo[]
function M.agents()
  local agents = connection.request('agent/list', {}).agents
  M.agent_names = vim.tbl_map(function(agent)
    return agent.name
  end, agents)
  return agents
end

---@async
---@param prompt string
---@param first string The agent to list first
---@return string
function M.pick_agent(prompt, first)
  local agents = {}
  for _, agent in ipairs(M.agents()) do
    table.insert(agents, agent.name == first and 1 or #agents + 1, agent)
  end
  return task.select(prompt, agents, function(agent)
    return agent.available and agent.name or ('%s (%s)'):format(agent.name, agent.reason or 'unavailable')
  end).name
end

---Show a thread, and go to its prompt.
---@async
---@param id string
---@return threadhost.View
function M.enter(id)
  local view = threads.show(id)
  panel.focus(not next(view.state.turns) and view.prompt:text() == '')
  return view
end

---Say what a new thread's worktree was made without.
---@param thread protocol.Thread
---@return string id
function M.created(thread)
  local notes = thread.worktree and thread.worktree.notes or {}
  if #notes > 0 then
    task.notify(table.concat(notes, '\n'))
  end
  return thread.id
end

---@async
---@param options protocol.CreateParams
---@return string id
function M.create(options)
  local params = vim.tbl_extend('keep', options, { agent = config.values.agent, cwd = vim.fn.getcwd() })
  return M.created(connection.request('thread/create', params).thread)
end

---Create and open a thread that the host deletes again if nothing is typed into it.
---@async
---@return string id
local function create_draft()
  local id = M.create({ draft = true })
  vim.api.nvim_buf_attach(threads.open(id).prompt.buf, false, {
    on_lines = function()
      vim.schedule_wrap(task.run)(task.try, connection.request_with_retry, 'thread/keep', { threadId = id })
      return true
    end,
  })
  return id
end

---Say so if threads have lost their folder, which may be this one under its old name.
---@async
local function mention_stranded()
  local count = #connection.request('thread/stranded', {}).threads
  if count > 0 then
    task.notify(('The folder of %s is gone. See :Threadhost relocate.'):format(text.count(count, 'thread')))
  end
end

---The thread to carry on with: the current one, else this folder's newest, else a new one.
---@async
---@return string id
function M.default()
  local newest = threads.current() or connection.request('thread/list', { cwd = vim.fn.getcwd(), limit = 1 }).threads[1]
  if newest then
    return newest.id
  end
  mention_stranded()
  return create_draft()
end

---@param cwd string
---@return string?
local function other_folder(cwd)
  local here = vim.fn.getcwd()
  return cwd ~= here and vim.fn.fnamemodify(files.relative(cwd, here), ':~') or nil
end

---@param none string
---@param everywhere boolean
local function fail_empty(none, everywhere)
  task.fail(none .. (everywhere and '.' or ' in this folder. :Threadhost! looks in all.'))
end

---@param thread protocol.Thread
---@param match? protocol.Match
---@return string
local function label(thread, match)
  local details = { thread.agent, thread.status == 'idle' and text.since(thread.updatedAt) .. ' ago' or nil }
  details[#details + 1] = (thread.changedFiles or 0) > 0 and text.count(thread.changedFiles, 'file') or nil
  details[#details + 1] = #(thread.background or {}) > 0 and text.count(#thread.background, 'job') or nil
  details[#details + 1] = text.cost(thread)
  local worktree = thread.worktree
  details[#details + 1] = worktree and worktree.branch or other_folder(thread.cwd)
  details[#details + 1] = worktree and (worktree.removed and 'discarded' or worktree.landed and 'landed') or nil
  local line = ('%s (%s)'):format(text.shorten(text.title(thread), 60), table.concat(details, ', '))
  local state = attention.word(thread) or thread.status ~= 'idle' and thread.status or thread.hold and 'usage limit'
  line = state and ('[%s] %s'):format(state, line) or line
  return match and ('%s: %s'):format(line, text.shorten(match.snippet, 120)) or line
end

---Put the cursor on a turn or an entry of the thread that is shown.
---@async
---@param view threadhost.View
---@param turn_id string
---@param entry_id? string
function M.go_to(view, turn_id, entry_id)
  while not (entry_id and view.state.entries or view.state.turns)[entry_id or turn_id] and view.state.older do
    threads.load_history(view)
  end
  local line = view.conversation:line_of(turn_id, entry_id)
  if line then
    vim.api.nvim_set_current_win(assert(panel.window('conversation')))
    vim.api.nvim_win_set_cursor(0, { line, 0 })
    vim.cmd(entry_id and 'normal! zvzz' or 'normal! zt')
  end
end

---Pick a thread; with a query, from those that match, and go to the match.
---@async
---@param everywhere boolean Not only this folder's
---@param query? string
function M.pick(everywhere, query)
  local params = { cwd = not everywhere and vim.fn.getcwd() or nil, query = query, limit = 200, attentionFirst = true }
  local chosen, matches = MORE, {}
  while chosen == MORE do
    local page = connection.request('thread/list', params)
    if #page.threads == 0 then
      mention_stranded()
      fail_empty(query and 'No thread matches' or 'There are no threads', everywhere)
    end
    for _, match in ipairs(page.matches or {}) do
      matches[match.threadId] = matches[match.threadId] or match
    end
    params.cursor = page.nextCursor
    chosen = task.select('Threads', vim.list_extend(page.threads, { page.nextCursor and MORE }), function(thread)
      return thread == MORE and 'More…' or label(thread, matches[thread.id])
    end)
  end
  local view, match = M.enter(chosen.id), matches[chosen.id]
  if match and match.turnId then
    M.go_to(view, match.turnId, match.entryId)
  end
end

---Open the thread that most needs the user.
---@async
---@param everywhere boolean
function M.next(everywhere)
  local params = { cwd = not everywhere and vim.fn.getcwd() or nil, limit = 2, attentionFirst = true }
  local first, second = unpack(connection.request('thread/list', params).threads)
  if not (first and first.attention) then
    fail_empty('No thread needs you', everywhere)
  end
  local is_shown = first.id == (threads.visible() or {}).id
  M.enter(is_shown and second and second.attention and second.id or first.id)
end

---Go on here with a thread whose folder is gone: the current one, or else one that the user picks.
---@async
function M.relocate()
  local stranded, current = connection.request('thread/stranded', {}).threads, threads.current()
  if #stranded == 0 then
    task.fail('No thread has lost its folder.')
  end
  local thread = vim.iter(stranded):find(function(candidate)
    return current ~= nil and candidate.id == current.id
  end) or task.select('Continue in this folder', stranded, label)
  local here = vim.fn.getcwd()
  if here == '' or here == thread.cwd then
    task.fail("Use :cd to go to the project's new folder first.")
  end
  M.enter(connection.request('thread/fork', { threadId = thread.id, cwd = here }).thread.id)
end

---Pick a session that was held in an agent's own program, and go on with it here.
---@async
---@param everywhere boolean
---@param agent? string
function M.import(everywhere, agent)
  local listed = connection.request('session/list', { cwd = not everywhere and vim.fn.getcwd() or nil, agent = agent })
  if #listed.warnings > 0 then
    task.notify(table.concat(listed.warnings, '\n'), vim.log.levels.WARN)
  end
  if #listed.sessions == 0 then
    fail_empty('There are no outside sessions', everywhere)
  end
  local session = task.select('Outside sessions', listed.sessions, function(item)
    local details = { item.agent, item.updatedAt and text.since(item.updatedAt) .. ' ago' }
    details[#details + 1] = other_folder(item.cwd)
    details[#details + 1] = item.threadId and 'imported'
    return ('%s (%s)'):format(
      text.shorten(item.title ~= '' and item.title or item.sessionId, 70),
      table.concat(details, ', ')
    )
  end)
  local params = { agent = session.agent, sessionId = session.sessionId, cwd = session.cwd }
  M.enter(session.threadId or connection.request('session/import', params).thread.id)
end

return M
