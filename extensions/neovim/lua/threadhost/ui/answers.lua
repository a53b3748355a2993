-- The answers that an approval offers.
local M = {}

---@class threadhost.Answer
---@field label string
---@field optionId string
---@field saveRules? boolean
---@field reason? string|true If true, the user is asked for it

---@param entry protocol.Permission
---@param kind string
---@return protocol.PermissionOption?
function M.first(entry, kind)
  return vim.iter(entry.options):find(function(option)
    return option.kind == kind
  end)
end

---@param entry protocol.Permission
---@return string
local function rules_label(entry)
  return 'Always allow: ' .. table.concat(entry.commandRules, ', ')
end

---The agent's options, each followed by what the host adds to it.
---@param entry protocol.Permission
---@return threadhost.Answer[]
function M.offered(entry)
  local answers = {}
  for _, option in ipairs(entry.options) do
    table.insert(answers, { label = option.name, optionId = option.optionId })
    if entry.commandRules and option == M.first(entry, 'allow_once') then
      table.insert(answers, { label = rules_label(entry), optionId = option.optionId, saveRules = true })
    elseif option.kind == 'reject_once' then
      table.insert(answers, { label = option.name .. ', and say why', optionId = option.optionId, reason = true })
    end
  end
  return answers
end

---The label of the answer that was given.
---@param entry protocol.Permission
---@return string
function M.given(entry)
  local chosen = vim.iter(entry.options):find(function(option)
    return option.optionId == entry.optionId
  end)
  return entry.rulesSaved and rules_label(entry) or chosen and chosen.name or 'Not answered'
end

return M
