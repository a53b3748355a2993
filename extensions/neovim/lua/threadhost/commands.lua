-- The subcommands of :Threadhost.
require('threadhost.bootstrap')
local respond = require('threadhost.actions.respond')
local open = require('threadhost.actions.open')
local blame = require('threadhost.actions.blame')
local comments = require('threadhost.comments')
local connection = require('threadhost.connection')
local manage = require('threadhost.actions.manage')
local panel = require('threadhost.ui.panel')
local revert = require('threadhost.review.revert')
local review = require('threadhost.review')
local running = require('threadhost.actions.running')
local task = require('threadhost.task')
local threads = require('threadhost.threads')
local worktree = require('threadhost.worktree')
local turns = require('threadhost.actions.turns')

local M = {}

local COMPLETION_TIMEOUT = 3000

---@class threadhost.Call
---@field text? string What follows the subcommand
---@field bang boolean
---@field buf integer
---@field first? integer The range, if one was given
---@field last? integer

---@type table<string, async fun(call: threadhost.Call)>
local run = {}

function run.open(call)
  open.enter(call.text and connection.request('thread/get', { threadId = call.text }).thread.id or open.default())
end

function run.toggle(call)
  if panel.window('conversation') then
    panel.close()
  else
    run.open(call)
  end
end

function run.new(call)
  open.enter(open.create({ agent = call.text }))
end

function run.worktree(call)
  worktree.create(call.text, call.bang)
end

function run.branch(call)
  worktree.act(call.text)
end

function run.land()
  worktree.act('land')
end

function run.list(call)
  open.pick(call.bang)
end

function run.next(call)
  open.next(call.bang)
end

function run.search(call)
  open.pick(call.bang, call.text or task.input('Search threads:'))
end

function run.import(call)
  open.import(call.bang, call.text)
end

run.add, run.answer, run.edit = turns.add, respond.answer, manage.edit
run.export, run.delete, run.release = manage.export, manage.delete, running.release

function run.steer(call)
  turns.send(call, 'steer')
end

function run.send(call)
  turns.send(call, 'queue')
end

function run.interrupt(call)
  turns.send(call, 'interrupt')
end

function run.jobs()
  running.stop_job()
end

function run.continue(call)
  if call.text and call.text ~= 'reset' then
    task.fail('Use `continue` for now, or `continue reset`.')
  end
  running.continue(call.text ~= nil)
end

function run.stop(call)
  turns.stop(call.bang)
end

function run.allow()
  respond.decide(true)
end

function run.deny(call)
  respond.decide(false, call.text or call.bang or nil)
end

function run.mode(call)
  manage.mode(call.text)
end

function run.model()
  manage.option('model')
end

function run.option()
  manage.option()
end

function run.rename(call)
  manage.rename(call.text)
end

function run.fork(call)
  manage.fork(call.text, call.bang or nil)
end

function run.review(call)
  if call.text and call.text ~= 'thread' then
    task.fail('Use `review` for a turn, or `review thread`.')
  end
  local view = threads.require_current()
  if call.text then
    review.open_thread(view)
  else
    review.open_turn(view, threads.turn_at_cursor(view))
  end
end

function run.revert(call)
  local view = threads.require_current()
  review.revert_turn(view, threads.turn_at_cursor(view), not call.bang)
end

function run.comment(call)
  local here = review.here()
  if here then
    here:comment(call)
  else
    comments.write_in_file(call)
  end
end

function run.submit(call)
  local view, here = threads.require_current(), review.here()
  comments.send(view, call.text)
  if here then
    here:close()
  end
  threads.show(view.id).conversation:to_end()
end

run.comments, run.blame, run.relocate = comments.pick, blame.run, open.relocate

function run.undo()
  revert.undo(review.here() and review.here().view.id)
end

---@return string[]
local function agents()
  -- Names that are known already will do, and this list is then for the next time.
  task.block(#open.agent_names > 0 and 0 or COMPLETION_TIMEOUT, open.agents)
  return open.agent_names
end

---@return string[]
local function modes()
  local view = threads.current()
  return vim.tbl_map(function(mode)
    return mode.id
  end, view and view.state.thread.modes or {})
end

---The subcommands that take text, and what completes it.
---@type table<string, string[]|fun(lead: string): string[]>
local arguments = {
  new = agents,
  worktree = agents,
  branch = worktree.action_names,
  import = agents,
  fork = agents,
  mode = modes,
  review = { 'thread' },
  export = function(lead)
    return vim.list_extend({ 'json' }, vim.fn.getcompletion(lead, 'file'))
  end,
  open = {},
  search = {},
  send = {},
  steer = {},
  deny = {},
  comment = {},
  submit = {},
  continue = { 'reset' },
  interrupt = {},
  rename = {},
}

---@param command vim.api.keyset.create_user_command.command_args
function M.run(command)
  local name, rest = command.args:match('^%s*(%S*)%s*(.-)%s*$')
  local call = { text = rest ~= '' and rest or nil, bang = command.bang, buf = vim.api.nvim_get_current_buf() }
  if command.range > 0 then
    call.first, call.last = command.line1, command.line2
  end
  name = name ~= '' and name or (call.first and 'add' or 'open')
  task.run(function()
    if not run[name] then
      task.fail(('There is no subcommand "%s". See :help :Threadhost.'):format(name))
    elseif call.text and not arguments[name] then
      task.fail(('`%s` takes no argument.'):format(name))
    end
    run[name](call)
  end)
end

---@param lead string
---@param line string The command line up to the cursor
---@return string[]
function M.complete(lead, line)
  local name = line:match('T%a*!?%s+(%S+)%s')
  local candidates = name and (arguments[name] or {}) or vim.fn.sort(vim.tbl_keys(run))
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, lead)
  end, type(candidates) == 'function' and candidates(lead) or candidates --[[@as string[] ]])
end

return M
