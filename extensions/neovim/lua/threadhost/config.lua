-- The plugin's options: their defaults and validation.
local M = {}

-- `threadhost setup neovim --install` writes this module, so that the program need not be on Neovim's PATH.
local is_installed, installed = pcall(require, 'threadhost.installed')

---@class threadhost.Options
---@field cmd? string[] Starts the language server, for example `{ 'ssh', 'box', 'threadhost', 'lsp' }`
---@field path_map? { editor: string, host: string }[] Folders that have another name on the host
---@field agent? string The agent of new threads, if not the host's default
---@field autostart? boolean Connect in `setup()`, not at the first command
---@field side? 'left'|'right' Where the panel opens
---@field width? number The panel's width: columns, or below 1 a share of the screen
---@field prompt_height? integer
---@field bell? boolean Ring the terminal's bell when a thread needs you
---@field title? boolean Set the terminal's title while a thread needs you

---@class threadhost.Config: threadhost.Options
---@field cmd string[]
---@field path_map { editor: string, host: string }[]
---@field width number
---@field prompt_height integer
local defaults = {
  cmd = is_installed and installed.cmd or { 'threadhost', 'lsp' },
  path_map = {},
  agent = nil,
  autostart = false,
  side = 'right',
  width = 0.45,
  prompt_height = 5,
  bell = true,
  title = true,
}

---@param value any
---@return boolean
local function is_text(value)
  return type(value) == 'string' and value ~= ''
end

---@param value any
---@return boolean
local function is_folder_pair(value)
  return type(value) == 'table' and is_text(value.editor) and is_text(value.host)
end

---@param value any
---@return boolean
local function is_boolean(value)
  return type(value) == 'boolean'
end

---@type table<string, [string, fun(value: any): boolean]>
local rules = {
  cmd = {
    'a list of strings',
    function(value)
      return vim.islist(value) and #value > 0 and vim.iter(value):all(is_text)
    end,
  },
  path_map = {
    'a list of { editor = FOLDER, host = FOLDER }',
    function(value)
      return vim.islist(value) and vim.iter(value):all(is_folder_pair)
    end,
  },
  agent = { 'a name', is_text },
  autostart = { 'true or false', is_boolean },
  bell = { 'true or false', is_boolean },
  title = { 'true or false', is_boolean },
  side = {
    '"left" or "right"',
    function(value)
      return value == 'left' or value == 'right'
    end,
  },
  width = {
    'a number above 0',
    function(value)
      return type(value) == 'number' and value > 0
    end,
  },
  prompt_height = {
    'a whole number above 0',
    function(value)
      return type(value) == 'number' and value > 0 and value % 1 == 0
    end,
  },
}

M.values = defaults

---@param options threadhost.Options
function M.set(options)
  for name, value in pairs(options) do
    local rule = rules[name] or error(('threadhost: there is no option "%s"'):format(name), 0)
    if not rule[2](value) then
      error(('threadhost: the option "%s" must be %s'):format(name, rule[1]), 0)
    end
  end
  M.values = vim.tbl_extend('force', defaults, options)
end

return M
