-- A thread's prompt buffer, which holds the draft.
local completion = require('threadhost.ui.completion')
local connection = require('threadhost.connection')
local mentions = require('threadhost.mentions')
local scratch = require('threadhost.ui.scratch')
local task = require('threadhost.task')
local text = require('threadhost.text')

---@class threadhost.Prompt
---@field buf integer
---@field attachments protocol.ContentBlock[] Attachments that no mention stands for, such as the images of a prompt being edited
---@field unconfirmed? { text: string, id: string } A send that may have reached the host
local Prompt = {}
Prompt.__index = Prompt

---@param thread_id string
---@param name string
---@return threadhost.Prompt
function Prompt.new(thread_id, name)
  local buf = scratch.create(name .. '/prompt')
  vim.bo[buf].omnifunc = "v:lua.require'threadhost.ui.completion'.omnifunc"
  vim.bo[buf].completeopt = 'menuone,noselect'
  for _, sign in ipairs({ '@', '/' }) do
    vim.keymap.set('i', sign, function()
      local before = vim.fn.getline('.'):sub(1, vim.fn.col('.') - 1)
      return completion.start(before .. sign) and sign .. '<C-x><C-o>' or sign
    end, { buffer = buf, expr = true, desc = 'Complete' })
  end
  vim.api.nvim_create_autocmd('InsertEnter', {
    buffer = buf,
    callback = function()
      -- Starts the agent early. If it fails, so will the turn, and that is shown.
      task.run(task.try, connection.request, 'thread/prepare', { threadId = thread_id })
    end,
  })
  return setmetatable({ buf = buf, attachments = {} }, Prompt)
end

---@return string
function Prompt:text()
  return vim.trim(table.concat(vim.api.nvim_buf_get_lines(self.buf, 0, -1, true), '\n'))
end

---@param draft string
function Prompt:set(draft)
  vim.api.nvim_buf_set_lines(self.buf, 0, -1, true, text.lines(draft))
end

---@param words string
function Prompt:add(words)
  self:set(vim.trim(self:text() .. ' ' .. words) .. ' ')
end

---Load an earlier prompt as the draft.
---@param blocks protocol.ContentBlock[]
---@param cwd string
function Prompt:restore(blocks, cwd)
  local texts, others = {}, {}
  for _, block in ipairs(blocks) do
    table.insert(block.type == 'text' and texts or others, block.type == 'text' and block.text or block)
  end
  self:set(table.concat(texts, '\n'))
  local named = vim.tbl_map(mentions.uri, mentions.blocks(self:text(), cwd))
  self.attachments = vim.tbl_filter(function(block)
    return not vim.list_contains(named, mentions.uri(block))
  end, others)
end

return Prompt
