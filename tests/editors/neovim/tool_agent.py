"""An agent that calls the editor's tools, and a small Lua project to call them on."""

LIBRARY = """local M = {}

---Says hello.
function M.greet(name)
  return 'hello ' .. name
end

return M
"""
MAIN = "local library = require('library')\nprint('é😀', library.greet('you'))\n"
SERVER = """
    vim.lsp.config('lua', { cmd = { 'lua-language-server', '--logpath', ... }, filetypes = { 'lua' },
                            root_dir = vim.fn.getcwd() })
    vim.lsp.enable('lua')
"""


class Agent:
    def __init__(self, host, nvim):
        self.host, self.nvim = host, nvim
        nvim.enter()

    def result(self, tool, *before, **arguments):
        self.nvim.play(*before, ["announce", "c", tool, arguments], ["invoke", "c", tool, arguments])
        return self.host.log(invoked="c")[-1]["reply"]["result"]

    def call(self, tool, *before, **arguments):
        result = self.result(tool, *before, **arguments)
        assert not result.get("isError"), result
        return result["content"][0]["text"]

    def refused(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert result["isError"], result
        return result["content"][0]["text"]
