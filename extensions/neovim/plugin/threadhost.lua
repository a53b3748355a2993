if vim.g.loaded_threadhost then
  return
end
vim.g.loaded_threadhost = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('threadhost needs Neovim 0.11 or later', vim.log.levels.ERROR)
  return
end

vim.api.nvim_create_user_command('Threadhost', function(command)
  require('threadhost.commands').run(command)
end, {
  nargs = '*',
  range = true,
  bang = true,
  desc = 'Work with coding-agent threads',
  complete = function(lead, line, column)
    return require('threadhost.commands').complete(lead, line:sub(1, column))
  end,
})

for _, name in ipairs({ 'toggle', 'new', 'list', 'next', 'search', 'stop', 'allow', 'deny', 'answer', 'review' }) do
  vim.keymap.set('n', ('<Plug>(threadhost-%s)'):format(name), ('<Cmd>Threadhost %s<CR>'):format(name))
end
for _, name in ipairs({ 'add', 'comment', 'blame' }) do
  vim.keymap.set(
    { 'n', 'x' },
    ('<Plug>(threadhost-%s)'):format(name),
    (':Threadhost %s<CR>'):format(name),
    { silent = true }
  )
end
