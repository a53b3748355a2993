-- Whether a person is looking at this Neovim, as far as it can tell.
local M = {}

---How long after a key a person counts as there, in milliseconds. By default, tmux does not report the focus.
M.limits = { focused = 120000, unknown = 10000 }

local focused ---@type boolean? None until the terminal reports it
local recent = true
local confirmed = true -- By a key or by the focus, since the last `doubt`
local timer = assert(vim.uv.new_timer())

---@return boolean
function M.looking()
  return recent and focused ~= false
end

---As `looking`, and the terminal has said that this window has the focus.
---@return boolean
function M.certain()
  return recent and focused == true
end

---Whether a person has surely seen what has been on the screen since the last `doubt`.
---@return boolean
function M.has_seen()
  return M.certain() or (M.looking() and confirmed)
end

---Note that there is something new to see. The person may have left since their last key.
function M.doubt()
  confirmed = false
end

---@param group integer
---@param changed fun() Called when `looking` or `has_seen` has changed
function M.start(group, changed)
  local function expire()
    recent = false
    vim.schedule(changed)
  end
  ---@param focus? boolean
  local function note(focus)
    local was_looking, was_confirmed = M.looking(), confirmed
    focused, recent, confirmed = focus, true, true
    timer:start(focused and M.limits.focused or M.limits.unknown, 0, expire)
    if M.looking() ~= was_looking or not was_confirmed then
      vim.schedule(changed)
    end
  end
  vim.api.nvim_create_autocmd({ 'FocusGained', 'FocusLost', 'VimSuspend' }, {
    group = group,
    callback = function(event)
      note(event.event == 'FocusGained')
    end,
  })
  vim.on_key(function(_, typed)
    if typed ~= '' then
      note(focused ~= nil or nil)
    end
  end, vim.api.nvim_create_namespace('threadhost.presence'))
  note()
end

return M
