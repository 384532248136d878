-- Helpers around Neovim's client. A place is given as a text that occurs in the buffer, with `|`
-- where the cursor stands in it.
local M = {}

local PATIENCE_MS = 30000
local published = {}
M.messages = {}

function M.same(found, expected)
  if not vim.deep_equal(found, expected) then
    error(("expected %s\nfound %s"):format(vim.inspect(expected), vim.inspect(found)), 2)
  end
end

function M.contains(text, part)
  if not (text or ""):find(part, 1, true) then
    error(("expected %q in %q"):format(part, text), 2)
  end
end

function M.wait(what, condition)
  assert(vim.wait(PATIENCE_MS, condition, 5), "waited in vain for " .. what)
end

function M.start(folder)
  local id = vim.lsp.start({
    name = folder,
    cmd = { vim.env.FC, "lsp" },
    root_dir = vim.fs.abspath(folder),
    flags = { debounce_text_changes = 0 },
    handlers = {
      ["textDocument/publishDiagnostics"] = function(err, result, context)
        published[vim.uri_to_bufnr(result.uri)] = result.version
        vim.lsp.diagnostic.on_publish_diagnostics(err, result, context)
      end,
      ["window/showMessage"] = function(_, result)
        table.insert(M.messages, result.message)
      end,
    },
    on_exit = function(status)
      M.status = status
    end,
  }, { attach = false })
  M.client = vim.lsp.get_client_by_id(id)
  M.folder = folder
  M.wait("the server", function()
    return M.client.initialized
  end)
end

function M.stop()
  M.status = nil
  M.client:stop()
  M.wait("the server's end", function()
    return M.status
  end)
  M.same(M.status, 0)
end

function M.open(name)
  vim.api.nvim_set_current_buf(vim.fn.bufadd(M.folder .. "/" .. name))
  vim.lsp.buf_attach_client(0, M.client.id)
end

--- Takes back the edits of all buffers.
function M.revert()
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if vim.bo[buffer].modified then
      vim.api.nvim_buf_call(buffer, function()
        vim.cmd("silent earlier 1f")
      end)
    end
  end
end

function M.go(marked)
  local text = marked:gsub("|", "")
  for row, line in ipairs(vim.api.nvim_buf_get_lines(0, 0, -1, true)) do
    local start = line:find(text, 1, true)
    if start then
      return vim.api.nvim_win_set_cursor(0, { row, start + (marked:find("|") or 1) - 2 })
    end
  end
  error("the buffer has no " .. text, 2)
end

function M.replace(old, new)
  M.go(old)
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  vim.api.nvim_buf_set_text(0, row - 1, column, row - 1, column + #old, vim.split(new, "\n"))
end

--- Adds lines above the one that has `before`, and leaves the cursor at their end.
function M.type(before, text)
  M.go(before)
  local row = vim.fn.line(".") - 1
  local lines = vim.split(text, "\n")
  vim.api.nvim_buf_set_lines(0, row, row, true, lines)
  vim.api.nvim_win_set_cursor(0, { row + #lines, #lines[#lines] })
end

--- Gives the result and the error's message.
function M.send(method, parameters)
  local response = assert(M.client:request_sync(method, parameters, PATIENCE_MS, 0))
  return response.result, response.err and response.err.message
end

--- A request about the place of the cursor.
function M.ask(method, more)
  local at = vim.lsp.util.make_position_params(0, M.client.offset_encoding)
  return M.send("textDocument/" .. method, vim.tbl_extend("force", at, more or {}))
end

--- As `file:line:word`, with the word that Neovim finds at that column.
function M.places(locations)
  local items = vim.lsp.util.locations_to_items(locations, M.client.offset_encoding)
  return vim.tbl_map(function(item)
    local word = item.text:sub(item.col, item.end_col - 1)
    return ("%s:%d:%s"):format(vim.fs.basename(item.filename), item.lnum, word)
  end, items)
end

--- Those of the current text, as `line:message`.
function M.diagnostics()
  local buffer = vim.api.nvim_get_current_buf()
  M.wait("diagnostics", function()
    return published[buffer] == vim.lsp.util.buf_versions[buffer]
  end)
  return vim.tbl_map(function(diagnostic)
    return ("%d:%s"):format(diagnostic.lnum + 1, diagnostic.message:match("[^\n]*"))
  end, vim.diagnostic.get(buffer))
end

--- For those that follow from an edit of another file, or that take longer.
function M.await_diagnostics(expected)
  vim.wait(PATIENCE_MS, function()
    return vim.deep_equal(M.diagnostics(), expected)
  end, 5)
  M.same(M.diagnostics(), expected)
end

function M.labels(items, field)
  return vim.tbl_map(function(item)
    return item[field or "label"]
  end, items)
end

return M
