-- Commands that start a thread in a worktree, and the actions of `:Threadhost branch`.
local Report = require('threadhost.ui.report')
local connection = require('threadhost.connection')
local landing = require('threadhost.worktree.landing')
local open = require('threadhost.actions.open')
local review = require('threadhost.review')
local status = require('threadhost.worktree.status')
local task = require('threadhost.task')
local text = require('threadhost.text')
local threads = require('threadhost.threads')

local M = {}

---@async
---@return protocol.CreateParams
local function ask_options()
  local options = connection.request('worktree/options', { cwd = vim.fn.getcwd() })
  local head = options.branch or 'HEAD'
  local starts = { { label = head } }
  if options.uncommitted > 0 then
    local label = ('%s, with my %s'):format(head, text.count(options.uncommitted, 'uncommitted change'))
    table.insert(starts, { label = label, with_changes = true })
  end
  for _, ref in ipairs(options.refs) do
    starts[#starts + 1] = ref ~= head and { label = ref, ref = ref } or nil
  end
  local start = task.select('Start from', starts, function(item)
    return item.label
  end)
  local branch = vim.trim(task.input('Branch (empty: named after the first prompt):'))
  return { ref = start.ref, withChanges = start.with_changes, branch = branch ~= '' and branch or nil }
end

---@async
---@param agent? string
---@param ask boolean Ask where to start, and for the branch's name
function M.create(agent, ask)
  -- Only a draft's branch is named after its first prompt.
  local id =
    open.create(vim.tbl_extend('error', ask and ask_options() or {}, { agent = agent, worktree = true, draft = true }))
  connection.request('thread/keep', { threadId = id })
  open.enter(id)
end

---@async
---@param view threadhost.View
local function discard(view)
  local params = { threadId = view.id }
  local result = connection.request('worktree/discard', params)
  if not result.removed then
    local report, force = Report.new('Discard ' .. view.state.thread.worktree.branch), 'Discard it, and lose that work'
    report:text(result.text, 'ThreadhostWaiting')
    if report:choose({ 'Keep it', force }) ~= force then
      return
    end
    params.force = true
    result = connection.request('worktree/discard', params)
  end
  task.notify(result.text)
end

---Open a tab page whose directory is the worktree.
---@param view threadhost.View
local function open_tab(view)
  local cwd = view.state.thread.cwd
  if vim.fn.isdirectory(cwd) == 0 then
    task.fail(('There is no folder %s on this machine.'):format(cwd))
  end
  vim.cmd('tabnew | tcd ' .. vim.fn.fnameescape(cwd))
end

---@param view threadhost.View
local function open_folder(view)
  open_tab(view)
  vim.cmd('edit .')
end

---@param view threadhost.View
local function open_shell(view)
  open_tab(view)
  local port = view.state.thread.worktree.port
  vim.fn.jobstart(vim.o.shell, { term = true, env = port and { THREADHOST_PORT = tostring(port) } })
  vim.cmd('startinsert')
end

---@async
---@param view threadhost.View
---@param skip boolean
local function set_up(view, skip)
  if not connection.request('worktree/setup', { threadId = view.id, skip = skip }).turnId then
    task.notify(skip and 'Setup is skipped.' or 'Setup runs again before the next turn.')
  end
end

---@class threadhost.BranchAction
---@field [1] string Its name
---@field [2] string|false Its label in the menu, if it is there
---@field [3] async fun(view: threadhost.View, argument: any)
---@field argument? any
---@field needs? string A field of the status that must be true for the menu to offer it

---@type threadhost.BranchAction[]
local ACTIONS = {
  { 'review', 'Review the changes against its base', review.open_branch },
  { 'land', 'Land', landing.land, argument = 'commits' },
  { 'squash', 'Land as one commit', landing.land, argument = 'squash' },
  { 'apply', 'Apply as uncommitted changes', landing.land, argument = 'apply' },
  { 'fix', 'Hand the last problem to the agent', landing.fix, needs = 'problem' },
  { 'undo', 'Undo the landing', landing.undo, needs = 'canUndo' },
  { 'update', 'Update from its base', landing.update, needs = 'base' },
  { 'push', 'Push', landing.push, argument = false, needs = 'canPush' },
  { 'pr', 'Push, and open a pull request', landing.push, argument = true, needs = 'canOpenPullRequest' },
  { 'folder', 'Open its folder in a tab page', open_folder },
  { 'shell', 'Open a terminal in it', open_shell },
  { 'setup', false, set_up, argument = false },
  { 'skip-setup', false, set_up, argument = true },
  { 'discard', 'Discard the worktree and its branch', discard },
}

---@type string[]
M.action_names = vim.tbl_map(function(action)
  return action[1]
end, ACTIONS)

---@async
---@param view threadhost.View
---@return threadhost.BranchAction
local function pick_action(view)
  local branch = status.load(view)
  local offered = vim.tbl_filter(function(action)
    return action[2] and (not action.needs or branch[action.needs]) or false
  end, ACTIONS)
  return task.select(('%s: %s'):format(branch.branch, branch.summary), offered, function(action)
    return action[2]
  end)
end

---@async
---@param name? string By default the user picks
function M.act(name)
  local view = threads.require_current()
  if not view.state.thread.worktree then
    task.fail('This thread has no worktree. :Threadhost worktree starts one that has.')
  end
  local action = not name and pick_action(view)
    or vim.iter(ACTIONS):find(function(candidate)
      return candidate[1] == name
    end)
    or task.fail(('There is no action "%s". See :help :Threadhost-branch.'):format(name))
  action[3](view, action.argument)
end

return M
