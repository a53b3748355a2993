-- The standard tool set. The tests hold this equal to docs/standard-tools.json.
local path = { type = 'string', description = 'The file: absolute, or relative to the working folder.' }
local line = { type = 'integer', minimum = 1, description = 'The line, from 1.' }
local symbol = { type = 'string', description = 'The name as it is written on that line. Prefer this to column.' }
local column = {
  type = 'integer',
  minimum = 1,
  description = 'The column, in characters from 1. Needed only if symbol is left out or occurs twice on the line.',
}
local position = {
  type = 'object',
  properties = { path = path, line = line, symbol = symbol, column = column },
  required = { 'path', 'line' },
}

return {
  {
    name = 'diagnostics',
    description = "List the errors and warnings that the user's editor shows, from its language servers and linters. Use it after editing a file.",
    inputSchema = {
      type = 'object',
      properties = {
        path = {
          type = 'string',
          description = 'One file: absolute, or relative to the working folder. Leave out for every file that the editor has checked.',
        },
        severity = {
          type = 'string',
          enum = { 'error', 'warning', 'info', 'hint' },
          description = 'The least severe kind to list. The default is warning.',
        },
      },
    },
    readOnly = true,
  },
  {
    name = 'open_files',
    description = "List the files that are open in the user's editor, which of them have unsaved changes, where the cursor is, and the selected text.",
    inputSchema = { type = 'object', properties = vim.empty_dict() },
    readOnly = true,
  },
  {
    name = 'definition',
    description = "Find where a symbol is defined, using the editor's language server.",
    inputSchema = position,
    readOnly = true,
  },
  {
    name = 'references',
    description = "Find every use of a symbol, using the editor's language server. More exact than a text search.",
    inputSchema = position,
    readOnly = true,
  },
  {
    name = 'hover',
    description = "Get the type, signature and documentation of a symbol from the editor's language server.",
    inputSchema = position,
    readOnly = true,
  },
  {
    name = 'symbols',
    description = 'With path, outline the classes, functions and other symbols of a file. With only query, search the whole workspace for symbols by name.',
    inputSchema = {
      type = 'object',
      properties = { path = path, query = { type = 'string', description = "Part of a symbol's name." } },
    },
    readOnly = true,
  },
  {
    name = 'show_location',
    description = 'Show the user a place in a file, in their editor. Changes nothing.',
    inputSchema = {
      type = 'object',
      properties = {
        path = path,
        line = { type = 'integer', minimum = 1, description = 'The first line to show, from 1. The default is 1.' },
        endLine = { type = 'integer', minimum = 1, description = 'The last line to highlight.' },
      },
      required = { 'path' },
    },
    readOnly = true,
  },
  {
    name = 'rename',
    description = "Rename a symbol everywhere that it is used, with the editor's language server, and save the changed files.",
    inputSchema = {
      type = 'object',
      properties = {
        path = path,
        line = line,
        symbol = symbol,
        column = column,
        newName = { type = 'string', description = 'The new name.' },
      },
      required = { 'path', 'line', 'newName' },
    },
    readOnly = false,
  },
  {
    name = 'format',
    description = "Format a file with the formatter that the user's editor has for it, and save it.",
    inputSchema = { type = 'object', properties = { path = path }, required = { 'path' } },
    readOnly = false,
  },
}
