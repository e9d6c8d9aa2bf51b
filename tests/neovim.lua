-- Edits the open shader without saving it, and prints what Neovim then shows.
local function await(what, look)
  local found
  assert(vim.wait(60000, function() found = look(); return found end), 'no ' .. what)
  return found
end

local function try()
  local seen = {}
  await('server', function() return vim.lsp.get_clients({ bufnr = 0 })[1] end)
  vim.cmd([[4s/gl_Position = rows\[0\]/\/* 😀 *\/ gl_Position = rows[row]/]])
  local d = await('diagnostic', function() return vim.diagnostic.get(0)[1] end)
  seen.code, seen.marked = d.code, vim.api.nvim_buf_get_text(0, d.lnum, d.col, d.end_lnum, d.end_col, {})[1]
  seen.hint = await('hint', function()
    for _, hint in ipairs(vim.lsp.inlay_hint.get({ bufnr = 0 })) do return hint.inlay_hint.label end
  end)
  vim.api.nvim_win_set_cursor(0, { d.lnum + 1, d.end_col - 2 })
  local answers = vim.lsp.buf_request_sync(0, 'textDocument/hover', vim.lsp.util.make_position_params(0, 'utf-16'), 60000)
  seen.hover = select(2, next(answers)).result.contents.value
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title:find('here') ~= nil end })
  await('waiver', function() return #vim.diagnostic.get(0) == 0 end)
  seen.waiver = vim.api.nvim_buf_get_lines(0, 3, 4, true)[1]
  io.stdout:write(vim.json.encode(seen))
end

local good, why = pcall(try)
io.stderr:write(why or '')
vim.cmd(good and 'qall!' or 'cquit!')
