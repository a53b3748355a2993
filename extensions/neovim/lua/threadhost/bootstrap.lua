-- Start-up code: registers the connection's handlers, highlights and autocommands. Runs once, at the first use.
local attention = require('threadhost.attention')
local branch_status = require('threadhost.worktree.status')
local comments = require('threadhost.comments')
local config = require('threadhost.config')
local connection = require('threadhost.connection')
local documents = require('threadhost.documents')
local files = require('threadhost.files')
local landing = require('threadhost.worktree.landing')
local marks = require('threadhost.comments.marks')
local panel = require('threadhost.ui.panel')
local presence = require('threadhost.presence')
local refresh = require('threadhost.refresh')
local review = require('threadhost.review')
local status = require('threadhost.status')
local task = require('threadhost.task')
local threads = require('threadhost.threads')
local tools = require('threadhost.tools')
local versions = require('threadhost.versions')

local HIGHLIGHTS = {
  ThreadhostAdded = 'Added',
  ThreadhostChoice = 'Special',
  ThreadhostComment = 'DiagnosticWarn',
  ThreadhostError = 'DiagnosticError',
  ThreadhostFold = 'Comment',
  ThreadhostMuted = 'Comment',
  ThreadhostNotice = 'DiagnosticInfo',
  ThreadhostPath = 'Directory',
  ThreadhostRemoved = 'Removed',
  ThreadhostRunning = 'DiagnosticInfo',
  ThreadhostWaiting = 'DiagnosticWarn',
}
for name, link in pairs(HIGHLIGHTS) do
  vim.api.nvim_set_hl(0, name, { link = link, default = true })
end
vim.treesitter.language.register('markdown', { 'threadhost', 'threadhost-prompt' })

---Whether files may have changed. Agents mostly write to the disk, and tell no one.
---@param event protocol.Event
---@return boolean
local function may_follow_writes(event)
  local entry = event.entry or {}
  return event.type == 'turn' or entry.kind == 'notice' or entry.status == 'completed' or entry.status == 'failed'
end

comments.on_change = review.annotate
threads.shown = branch_status.refresh

function threads.drawn(view)
  attention.drawn(view)
  branch_status.drawn(view)
  status.redraw()
  vim.api.nvim_exec_autocmds('User', { pattern = 'ThreadhostChanged', modeline = false, data = view.state.thread })
end

connection.hooks = {
  handlers = {
    ['threadhost/thread/events'] = function(batch)
      threads.apply(batch)
      if vim.iter(batch.events):any(may_follow_writes) then
        refresh.soon()
      end
    end,
    ['threadhost/thread/changed'] = function(params)
      if params.deleted then
        threads.close(params.threadId)
      end
      if attention.changed(params.threadId or params.thread.id, params.thread) then
        refresh.soon()
      end
      status.redraw()
    end,
    ['threadhost/thread/show'] = function(params)
      task.run(threads.show, params.threadId)
    end,
    ['threadhost/review/changed'] = function(params)
      refresh.soon()
      review.refresh(params.threadId)
      branch_status.refresh(threads.views[params.threadId])
    end,
    ['threadhost/comment/changed'] = function(params)
      comments.changed(params.threadId, params.comments)
    end,
    ['threadhost/worktree/progress'] = landing.progress,
    ['threadhost/tool/run'] = tools.run,
    ['$/cancelRequest'] = tools.cancel,
    ['workspace/applyEdit'] = refresh.apply_edit,
  },
  connected = function()
    documents.track_all()
    task.run(connection.request, 'tools/set', { tools = require('threadhost.tools.definitions') })
    tools.deliver()
    threads.resume()
    review.refresh()
    task.run(task.try, comments.load_all)
    task.run(attention.load)
    refresh.soon()
  end,
  disconnected = function()
    documents.forget_all()
    status.redraw()
  end,
  -- An open thread's folder counts, so that one in a worktree has this editor's tools and unsaved text.
  folders = function()
    local folders = { vim.fn.getcwd() }
    for _, view in pairs(threads.views) do
      folders[#folders + 1] = not vim.list_contains(folders, view.state.thread.cwd) and view.state.thread.cwd or nil
    end
    return folders
  end,
  should_reconnect = function()
    return config.values.autostart or next(threads.views) ~= nil
  end,
}

local group = vim.api.nvim_create_augroup('threadhost', {})
versions.start(group)
presence.start(group, attention.update)

---@param events string|string[]
---@param callback fun(buf: integer, match: string)
---@param pattern? string[]
local function on(events, callback, pattern)
  vim.api.nvim_create_autocmd(events, {
    group = group,
    pattern = pattern,
    callback = function(event)
      callback(event.buf, event.match)
    end,
  })
end

on({ 'BufReadPost', 'BufNewFile', 'BufFilePost', 'BufWritePost' }, function(buf)
  refresh.record_existence(buf)
  documents.track(buf)
  documents.resend(buf)
end)
on('BufWritePost', documents.saved)
on('BufReadPost', marks.draw_in_file)
on('OptionSet', function()
  documents.resend(vim.api.nvim_get_current_buf())
end, { 'fileformat', 'endofline' })
on('DirChanged', function(_, scope)
  documents.track_all()
  if scope == 'global' and connection.status == 'ready' then
    task.run(attention.load)
  end
end)
on('FocusGained', function()
  branch_status.refresh(threads.visible())
end)
on('WinLeave', files.remember_window)
on('BufWinEnter', panel.move_file_out)
on('WinClosed', function(_, win)
  panel.closed(assert(tonumber(win)))
end)
on({ 'BufWinEnter', 'WinClosed', 'TabEnter' }, vim.schedule_wrap(attention.update))

for buf in pairs(files.buffers()) do
  refresh.record_existence(buf)
end
