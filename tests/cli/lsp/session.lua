-- What a user does in Neovim. An error here makes Neovim exit with status 1.

local patience = 300000

local function await(what, condition)
  assert(vim.wait(patience, condition, 10), "waited in vain for " .. what)
end

local function expect(found, wanted)
  assert(vim.deep_equal(found, wanted), vim.inspect(found) .. " is not " .. vim.inspect(wanted))
end

local function go_to(pattern)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search(pattern) > 0, pattern)
end

local function ask(method)
  local params = vim.lsp.util.make_position_params(0, "utf-16")
  local _, answer = next(vim.lsp.buf_request_sync(0, method, params, patience))
  return answer.result
end

local function colour_at_cursor()
  local tokens = vim.lsp.semantic_tokens.get_at_pos()
  return tokens and tokens[1] and tokens[1].type
end

vim.cmd.edit("studio/lib.ssp")
local main = vim.api.nvim_get_current_buf()
await("the server", function() return #vim.lsp.get_clients({ bufnr = main }) == 1 end)

-- Colours, also after characters that take several bytes and two UTF-16 units.
for pattern, colour in pairs({ ["! \\zslog"] = "effect", ["🦀 {\\zstotal"] = "variable", ["^\\zsfn"] = "keyword" }) do
  go_to(pattern)
  await(colour, function() return colour_at_cursor() == colour end)
end

-- A mistake is underlined where it is, and a quick fix mends it.
vim.cmd([[%s/{spent/{spemt/]])
await("an error", function() return #vim.diagnostic.get(main) == 1 end)
local found = vim.diagnostic.get(main)[1]
expect(vim.api.nvim_buf_get_text(main, found.lnum, found.col, found.end_lnum, found.end_col, {}), { "spemt" })
go_to("spemt")
vim.lsp.buf.code_action({ apply = true })
await("the quick fix", function() return #vim.diagnostic.get(main) == 0 end)

-- Half-written code.
vim.fn.append(9, "  n = moved(1). ")
vim.fn.cursor(10, 16)
assert(vim.iter(ask("textDocument/completion")):any(function(item) return item.label == "size" end))
go_to("n = \\zsmoved")
assert(ask("textDocument/hover").contents.value:find("fn moved(x: Int) -> Point", 1, true))
vim.cmd("10delete")

-- Formatting.
vim.cmd([[%s/var total = /var   total=/]])
vim.lsp.buf.format({ timeout_ms = patience })
expect(vim.fn.getline(9), "  var total = moved(3).size")

-- Into a module, where an unsaved edit breaks another that is not open.
go_to("ring.\\zsarea")
vim.lsp.buf.definition()
await("the jump", function() return vim.api.nvim_get_current_buf() ~= main end)
expect({ vim.fn.expand("%:."), vim.fn.expand("<cword>") }, { "studio/shapes/lib.ssp", "area" })
await("the server", function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)
vim.cmd([[%s/pub effect/effect/]])
await("an error elsewhere", function() return #vim.diagnostic.get() > 0 end)
expect(vim.fn.fnamemodify(vim.fn.bufname(vim.diagnostic.get()[1].bufnr), ":."), "studio/paint/lib.ssp")
vim.cmd([[%s/^effect/pub effect/]])
await("no error", function() return #vim.diagnostic.get() == 0 end)

go_to("fn \\zsarea")
vim.lsp.buf.rename("extent")
await("the rename", function() return vim.fn.search("fn extent", "cnw") > 0 end)
vim.cmd("silent wall")
