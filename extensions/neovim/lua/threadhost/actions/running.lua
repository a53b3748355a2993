-- Commands about what outlasts a turn: background jobs, the agent's process, and a usage limit.
local connection = require('threadhost.connection')
local task = require('threadhost.task')
local text = require('threadhost.text')
local threads = require('threadhost.threads')

local M = {}

---@async
---@param job? protocol.Job By default the user picks
function M.stop_job(job)
  local thread = threads.require_current().state.thread
  if not job then
    local jobs = #(thread.background or {}) > 0 and thread.background or task.fail('There are no background jobs.')
    job = task.select('Stop which job?', jobs, function(item)
      return item.description
    end)
  elseif not task.confirm(('Stop "%s"?'):format(text.shorten(job.description, 60)), 'Stop it') then
    return
  end
  if not connection.request('job/stop', { threadId = thread.id, jobId = job.id }).stopped then
    task.notify('That job has already ended.')
  end
end

---@async
function M.release()
  local thread = threads.require_current().state.thread
  local jobs = #(thread.background or {})
  if jobs == 0 or task.confirm(('This ends %s.'):format(text.count(jobs, 'background job')), 'Release the agent') then
    local released = connection.request('thread/release', { threadId = thread.id }).released
    task.notify(released and 'The agent has ended. The next prompt starts it again.' or 'The agent is not running.')
  end
end

---Go on after a usage limit.
---@async
---@param at_reset boolean Not now, but when the limit resets
function M.continue(at_reset)
  local thread = threads.require_current().state.thread
  local hold = thread.hold or task.fail('This thread is not held by a usage limit.')
  local at = at_reset and (hold.retryAt or task.fail('The agent did not say when the limit resets.')) or nil
  connection.request('thread/continue', { threadId = thread.id, at = at })
end

return M
