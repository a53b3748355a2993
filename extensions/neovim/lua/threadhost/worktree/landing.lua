-- Commands that land, update and push a worktree's branch, with their progress and outcome.
local Report = require('threadhost.ui.report')
local composer = require('threadhost.ui.composer')
local connection = require('threadhost.connection')
local documents = require('threadhost.documents')
local refresh = require('threadhost.refresh')
local status = require('threadhost.worktree.status')
local task = require('threadhost.task')
local threads = require('threadhost.threads')

local M = {}

local FIX, SKIP_CHECK, CLOSE = 'Hand it to the agent', 'Land without the check', 'Close'
local SUCCESSES = { 'landed', 'updated', 'undone', 'pushed', 'nothing' }

---@type table<string, { report: threadhost.Report, step?: string, has_output?: boolean }> By thread
local running = {}

---Handle a `worktree/progress`.
---@param progress protocol.WorktreeProgress
function M.progress(progress)
  local run = running[progress.threadId]
  if run and run.step ~= progress.text then
    run.step, run.has_output = progress.text, false
    run.report:text(progress.text, 'ThreadhostRunning')
  end
  if run and progress.output then
    run.has_output = true
    run.report:output(progress.output)
  end
end

---@async
---@param view threadhost.View
function M.fix(view)
  connection.request('worktree/fix', { threadId = view.id })
  threads.show(view.id).conversation:to_end()
end

---Make a request that answers an outcome, and show that.
---@async
---@param view threadhost.View
---@param title string
---@param request async fun(options: threadhost.RequestOptions): protocol.WorktreeOutcome
---@return string? choice What the user chose to do about a failure, if that is not done here
local function perform(view, title, request)
  if running[view.id] then
    task.fail('Wait for the step that is running on this branch.')
  end
  documents.flush()
  local report = Report.new(title .. ' (Ctrl-C stops it)')
  local run = { report = report }
  running[view.id] = run
  local failure, outcome = task.try(request, {
    cancellable = function(cancel)
      report:map('<C-c>', cancel)
    end,
  })
  running[view.id] = nil
  refresh.soon()
  status.refresh(view)
  if failure then
    report:close()
    error(failure)
  elseif vim.list_contains(SUCCESSES, outcome.outcome) then
    report:close()
    return task.notify(outcome.text)
  elseif not report:is_open() then
    task.fail(outcome.text .. (outcome.fixable and ' (:Threadhost branch fix)' or ''))
  end
  report:set_title(title)
  if outcome.output and not run.has_output then
    report:output(outcome.output)
  end
  report:text(outcome.text, 'ThreadhostError')
  for _, path in ipairs(outcome.paths or {}) do
    report:text('  ' .. path, 'ThreadhostPath')
  end
  local choices = { outcome.fixable and FIX or nil }
  choices[#choices + 1] = outcome.outcome == 'checkFailed' and SKIP_CHECK or nil
  local choice = report:choose(vim.list_extend(choices, { CLOSE }))
  if choice == FIX then
    M.fix(view)
  end
  return choice
end

---Let the user change the proposed commit message.
---@async
---@param branch protocol.WorktreeStatus
---@param verb string
---@return string
local function ask_message(branch, verb)
  return composer.write({ title = 'Commit message', verb = verb, default = branch.message })
end

---@async
---@param view threadhost.View
---@param mode 'commits'|'squash'|'apply'
function M.land(view, mode)
  local branch = status.load(view)
  local into = branch.base or task.input('Land on which branch?')
  local commits = mode == 'squash' or (mode == 'commits' and branch.uncommitted > 0)
  local message = commits and ask_message(branch, 'land on ' .. into) or nil
  local params = { threadId = view.id, mode = mode, message = message, into = into }
  ---@async
  ---@param options threadhost.RequestOptions
  ---@return protocol.WorktreeOutcome
  local function request(options)
    return connection.request('worktree/land', params, options)
  end
  while perform(view, ('Land %s on %s'):format(branch.branch, into), request) == SKIP_CHECK do
    params.skipCheck = true
  end
end

---@async
---@param view threadhost.View
function M.update(view)
  ---@async
  perform(view, 'Update ' .. view.state.thread.worktree.branch, function(options)
    return connection.request('worktree/update', { threadId = view.id }, options)
  end)
end

---@async
---@param view threadhost.View
function M.undo(view)
  ---@async
  perform(view, 'Undo the landing', function(options)
    return connection.request('worktree/undo', { threadId = view.id }, options)
  end)
end

---@async
---@param view threadhost.View
---@param pull_request boolean
function M.push(view, pull_request)
  local branch = status.load(view)
  local message = branch.uncommitted > 0 and ask_message(branch, 'push') or nil
  ---@async
  perform(view, 'Push ' .. branch.branch, function(options)
    return connection.request(
      'worktree/push',
      { threadId = view.id, message = message, pullRequest = pull_request },
      options
    )
  end)
end

return M
