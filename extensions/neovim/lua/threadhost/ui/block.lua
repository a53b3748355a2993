-- A builder for the lines that one turn or entry takes up in the conversation.
local text = require('threadhost.text')

---@class threadhost.Location: protocol.Location
---@field text? string What that line read, in case it has moved

---@class threadhost.Target What <CR> does on a line
---@field locations? threadhost.Location[]
---@field entry? protocol.Entry An approval or question to answer
---@field choice? threadhost.Answer|string With this answer, or for a question this action
---@field action? 'history'|'review'|'login'
---@field abridged? protocol.Entry An entry whose long text is to be loaded
---@field command? string A subcommand to run
---@field job? protocol.Job A background job to stop

---@class threadhost.Block
---@field lines string[]
---@field groups table<integer, string> Highlight groups, by line
---@field targets table<integer, threadhost.Target> By line
---@field target? threadhost.Target For every other line
---@field fold? integer The first line of a fold that runs to the end
---@field indent string Put before each line that is added
local Block = {}
Block.__index = Block

---@return threadhost.Block
function Block.new()
  return setmetatable({ lines = {}, groups = {}, targets = {}, indent = '' }, Block)
end

---@param line string Line breaks in it become spaces
---@param group? string
---@param target? threadhost.Target
function Block:line(line, group, target)
  table.insert(self.lines, line == '' and '' or self.indent .. line:gsub('[\r\n]+', ' '))
  self.groups[#self.lines], self.targets[#self.lines] = group, target
end

---@param label string
---@param target threadhost.Target
function Block:choice(label, target)
  self:line('→ ' .. label, 'ThreadhostChoice', target)
end

---@param body string
---@param prefix? string
---@param group? string
function Block:text(body, prefix, group)
  for _, line in ipairs(text.lines(body)) do
    self:line((prefix or '') .. line, group)
  end
end

---Add Markdown, and close any code fence that it leaves open, which would extend over the rest of the thread.
---@param body string
function Block:markdown(body)
  local open, indent
  for _, line in ipairs(text.lines(body)) do
    self:line(line)
    local spaces, fence, rest = line:match('^( ? ? ?)([`~][`~][`~]+)(.*)')
    if fence and not open and not rest:find('`') then
      open, indent = fence, spaces
    elseif fence and open and vim.startswith(fence, open) and not rest:find('%S') then
      open = nil
    end
  end
  if open then
    self:line(indent .. open)
  end
end

---A fence that nothing in `body` can close.
---@param body string
---@return string
function Block.fence(body)
  local longest = 2
  for run in body:gmatch('`+') do
    longest = math.max(longest, #run)
  end
  return ('`'):rep(longest + 1)
end

---@param body string
---@param language? string
function Block:code(body, language)
  local fence = Block.fence(body)
  self:line(fence .. (language or ''))
  self:text((body:gsub('\n$', '')))
  self:line(fence)
end

return Block
