-- Edits the open shader without saving it, and prints what Neovim then shows.
local function await(what, look)
  local found
  assert(vim.wait(60000, function() found = look(); return found end), 'no ' .. what)
  return found
end

local function ask(method, parameters)
  return select(2, next(vim.lsp.buf_request_sync(0, method, parameters, 60000))).result
end

-- Before 0.10, Neovim does not ask for hints by itself.
local is_modern = vim.fn.has('nvim-0.10') == 1

local function first_hint()
  if is_modern then
    local hint = vim.lsp.inlay_hint.get({ bufnr = 0 })[1]
    return hint and hint.inlay_hint.label
  end
  local all = { start = { line = 0, character = 0 }, ['end'] = { line = 9, character = 0 } }
  return ask('textDocument/inlayHint', { textDocument = vim.lsp.util.make_text_document_params(), range = all })[1].label
end

local function try()
  local seen = {}
  await('server', function() return (vim.lsp.get_clients or vim.lsp.get_active_clients)()[1] end)
  vim.cmd([[4s/gl_Position = rows\[0\]/\/* 😀 *\/ gl_Position = rows[row]/]])
  local d = await('diagnostic', function() return vim.diagnostic.get(0)[1] end)
  seen.code, seen.marked = d.code, vim.api.nvim_buf_get_text(0, d.lnum, d.col, d.end_lnum, d.end_col, {})[1]
  seen.hint = await('hint', first_hint)
  vim.api.nvim_win_set_cursor(0, { d.lnum + 1, d.end_col - 2 })
  seen.hover = ask('textDocument/hover', vim.lsp.util.make_position_params(0, 'utf-16')).contents.value
  vim.ui.select = function(items, options, choose)
    for _, item in ipairs(items) do
      if options.format_item(item):find('here') then return choose(item) end
    end
  end
  vim.lsp.buf.code_action()
  await('waiver', function() return #vim.diagnostic.get(0) == 0 end)
  seen.waiver = vim.api.nvim_buf_get_lines(0, 3, 4, true)[1]
  io.stdout:write(vim.json.encode(seen))
end

local good, why = pcall(try)
io.stderr:write(why or '')
vim.cmd(good and 'qall!' or 'cquit!')
