local c = dofile("client.lua")
local same, contains = c.same, c.contains
vim.o.virtualedit = "onemore"
vim.o.shortmess = "aoOFAI"

local failures = 0
local function test(name, work)
  local passed, problem = xpcall(work, debug.traceback)
  if not passed then
    failures = failures + 1
    io.stderr:write(("\nFAILED %s: %s\n"):format(name, problem))
  end
  c.revert()
end

local function places(method, file, at)
  c.open(file)
  c.go(at)
  return c.places(c.ask(method, { context = { includeDeclaration = true } }))
end

local function hover(at)
  c.go(at)
  return c.ask("hover").contents.value
end

local function completions(before, text)
  c.type(before, text)
  local labels = c.labels(c.ask("completion") or {})
  c.revert()
  return labels
end

--- Gives the number of edits, after it has seen that the program is still valid; or the refusal.
local function rename(file, at, name)
  c.open(file)
  c.go(at)
  local edit, refusal = c.ask("rename", { newName = name })
  if refusal then
    return refusal
  end
  for uri in pairs(edit.changes) do
    vim.fn.bufload(vim.uri_to_bufnr(uri))
    vim.lsp.buf_attach_client(vim.uri_to_bufnr(uri), c.client.id)
  end
  vim.lsp.util.apply_workspace_edit(edit, c.client.offset_encoding)
  local count = 0
  for uri, edits in pairs(edit.changes) do
    count = count + #edits
    vim.api.nvim_buf_call(vim.uri_to_bufnr(uri), function()
      c.await_diagnostics({})
    end)
  end
  return count
end

local MAIN, SHAPES, WINDOWS = "a_main.F90", "z_shapes.f90", "saved on wïndows.f90"
c.start("plain")

test("valid files have no diagnostics, whatever their order", function()
  for _, file in ipairs({ MAIN, "reports.f90", SHAPES, "legacy.f", WINDOWS, "include/sizes.h" }) do
    c.open(file)
    same(c.diagnostics(), {})
  end
end)

test("a suggestion is a quick fix", function()
  c.open(MAIN)
  for _, slip in ipairs({ { "room%n", "rom%n" }, { "call report", "calll report" }, { "do rows", "do row" } }) do
    local before = vim.api.nvim_buf_get_lines(0, 0, -1, true)
    c.replace(slip[1], slip[2])
    same(#c.diagnostics(), 1)
    local range = vim.lsp.util.make_range_params(0, c.client.offset_encoding)
    range.context = { diagnostics = {} }
    local actions = c.send("textDocument/codeAction", range)
    vim.lsp.util.apply_workspace_edit(actions[1].edit, c.client.offset_encoding)
    same(vim.api.nvim_buf_get_lines(0, 0, -1, true), before)
    same(c.diagnostics(), {})
  end
end)

test("an unsaved edit reaches the users of a module, and of an include file", function()
  c.open(SHAPES)
  c.replace("subroutine grow(self, factor, limit)", "subroutine grow(self, limit, factor)")
  c.replace("optional :: limit", "value :: limit")
  c.open(MAIN)
  c.await_diagnostics({ "14:the argument `limit` of `grow` is missing" })
  c.revert()
  c.open("include/sizes.h")
  c.replace("= 4", "= unknown")
  same(c.diagnostics(), { "1:`unknown` has no declared type, and IMPLICIT NONE is in force" })
  c.open(MAIN)
  c.await_diagnostics({ "6:sizes.h:1: `unknown` has no declared type, and IMPLICIT NONE is in force" })
end)

test("a half-typed line spoils nothing else", function()
  c.open(SHAPES)
  c.replace("real(WP) :: side", "real(WP) :: side,")
  same(c.diagnostics(), { "13:expected a name, but the statement ends here" })
  same(places("definition", MAIN, "tw|ice(room"), { "z_shapes.f90:59:twice_integer" })
  c.await_diagnostics({})
  c.replace("type(tally) :: visits", "type(tally) :: visits(")
  same(#c.diagnostics(), 1)
  same(places("definition", MAIN, "call room%gr|ow"), { "z_shapes.f90:51:grow" })
end)

test("definitions", function()
  same(places("definition", MAIN, "type(b|ox)"), { "z_shapes.f90:12:square" })
  same(places("definition", MAIN, "visits%|n"), { "z_shapes.f90:20:n" })
  same(places("definition", MAIN, "room%|n"), { "z_shapes.f90:7:n" })
  same(places("definition", MAIN, "any_shape%si|de"), { "z_shapes.f90:13:side" })
  same(places("definition", MAIN, "fac|tor="), { "z_shapes.f90:53:factor" })
  same(places("definition", MAIN, "2.0_W|P"), { "z_shapes.f90:4:WP" })
  same(places("definition", MAIN, "use sha|pes"), { "z_shapes.f90:1:shapes" })
  same(places("definition", MAIN, "heights(ce|lls)"), { "sizes.h:1:cells" })
  same(places("definition", MAIN, "call rep|ort"), { "reports.f90:3:report" })
  same(places("definition", MAIN, "call gre|et"), { WINDOWS .. ":1:greet" })
  same(places("declaration", MAIN, "call rep|ort"), { "z_shapes.f90:37:report" })
  same(places("declaration", MAIN, "tw|ice(room"), { "z_shapes.f90:32:twice" })
  same(places("implementation", MAIN, "%ar|ea"), { "z_shapes.f90:42:square_area" })
end)

test("references", function()
  same(places("references", MAIN, "visits%|n"), { "a_main.F90:13:n", "a_main.F90:30:n", "z_shapes.f90:20:n" })
  same(places("references", MAIN, "SHOW(hei|ghts)"), {
    "a_main.F90:10:heights",
    "a_main.F90:17:heights",
    "a_main.F90:19:heights",
    "a_main.F90:22:heights",
  })
  same(vim.list_slice(places("references", SHAPES, "end type squ|are"), 1, 4), {
    "a_main.F90:4:box",
    "a_main.F90:4:square",
    "a_main.F90:7:box",
    "a_main.F90:12:box",
  })
  same(places("references", SHAPES, "procedure twice_i|nteger")[1], "a_main.F90:13:twice")
  c.go("subroutine grow(self, fac|tor")
  same(#c.ask("documentHighlight"), 3)
end)

test("positions in fixed form, and with CRLF and text outside ASCII", function()
  same(places("references", "legacy.f", "N ST|EPS"), {
    "legacy.f:3:NSTEPS",
    "legacy.f:4:NSTEPS",
    "legacy.f:6:N STEPS",
    "legacy.f:7:NSTEPS",
  })
  same(places("references", WINDOWS, '😀", |count')[3], WINDOWS .. ":3:count")
  same(vim.bo.fileformat, "dos")
  c.go("subroutine gr|eet")
  local in_latin = vim.iter(c.ask("references", { context = { includeDeclaration = false } })):find(function(at)
    return at.uri:find("latin")
  end)
  same(in_latin.range.start, { line = 2, character = 22 })
end)

test("renaming leaves a valid program", function()
  for _, case in ipairs({
    { MAIN, "visits%|n", 3 },
    { MAIN, "type(b|ox)", 4 },
    { MAIN, "=> squ|are", 5 },
    { MAIN, "%ar|ea", 3 },
    { MAIN, "sca|le=", 7 },
    { MAIN, "%gr|ow", 4 },
    { MAIN, "tw|ice(room", 4 },
    { MAIN, "cycle ro|ws", 3 },
    { MAIN, "heights(ce|lls)", 3 },
    { MAIN, "use sha|pes", 4 },
    { MAIN, "select type (any_sh|ape", 5 },
    { "reports.f90", "print *, to|tal", 3 },
    { "reports.f90", "procedure rep|ort", 6 },
    { "reports.f90", "print *, li|mit", 2 },
    { SHAPES, "twice_re|al = ", 4 },
    { WINDOWS, "co|unt)", 3 },
  }) do
    same({ case[2], rename(case[1], case[2], "Renamed") }, { case[2], case[3] })
    c.revert()
  end
  same(rename("legacy.f", "NST|EPS", "K"), 4)
  same(vim.fn.getline(4):sub(73), "LEG00030")
  same(rename(MAIN, "SHOW(hei|ghts)", "levels"), 4)
  contains(c.messages[#c.messages], "a_main.F90:24")
end)

test("renaming refuses what would change the program", function()
  contains(rename(MAIN, ":: ro|om", "visits"), "already has a meaning at a_main.F90")
  contains(rename(SHAPES, ":: fac|tor", "min"), "already has a meaning")
  contains(rename(MAIN, ":: ro|om", "2nd"), "not a Fortran name")
  contains(rename(MAIN, "ceiling_h|eight = 3", "top"), "comes from a macro")
  contains(rename(SHAPES, "pre|sent", "given"), "is intrinsic")
  contains(rename("legacy.f", "WEI|GHT", "MASS"), "from its first letter")
  contains(rename("legacy.f", "NST|EPS", "NUMBER_OF_STEPS"), "past column 72")
  c.go("NST|EPS")
  same(c.ask("prepareRename").start, { line = 2, character = 14 })
end)

test("hovers", function()
  c.open(MAIN)
  same(hover("2.0_W|P"), "```fortran\ninteger, parameter :: WP = kind(1d0)\n```\nThe kind of all reals.")
  contains(hover("room%|n"), "integer :: n = 0\n```\nHow many corners it has.")
  contains(hover("%gr|ow"), "subroutine grow(self, factor, limit)\n  class(square), intent(inout) :: self")
  contains(hover("%gr|ow"), "Makes a square larger.\nIt stays a square.")
  c.open("legacy.f")
  contains(hover("NST|EPS"), "The steps so far.")
  contains(hover("WEI|GHT"), "real(4) :: weight")
end)

test("completion", function()
  c.open(MAIN)
  same(completions("call report", "print *, visits%"), { "n" })
  same(completions("call report", "if (room% &\n  "), { "n", "shape", "side", "area", "grow" })
  same(completions("call report", "call any_shape%"), { "n", "area" })
  same(#completions("print *, any_shape%side", "call any_shape%"), 5)
  same(completions("call report", "i = vi")[2], "visits")
  same(completions("call report", "! vi"), {})
  local arguments = completions("call report", "call room%grow(1.0, l")
  assert(vim.list_contains(arguments, "limit=") and not vim.list_contains(arguments, "factor="))
  same(completions("implicit none", "use shapes, only: tally, tw"), { "tally", "twice", "twice_integer", "twice_real" })
  assert(vim.list_contains(completions("implicit none", "use "), "shapes"))
  c.open("legacy.f")
  assert(vim.list_contains(completions("END", "      PRINT *, NS"), "NSTEPS"))
end)

test("signature help", function()
  c.open(MAIN)
  c.type("call report", "call room%grow(heights(1), ")
  local help = c.ask("signatureHelp")
  same({ help.signatures[1].label, help.activeParameter }, { "grow(factor, [limit])", 1 })
  contains(help.signatures[1].parameters[1].documentation.value, "Of the side.")
  c.type("call report", "i = twice(heights(")
  same(c.labels(c.ask("signatureHelp").signatures), { "twice(x)", "twice(x)" })
  c.type("call report", "i = size(heights, kind=")
  same(c.ask("signatureHelp").activeParameter, 2)
end)

test("symbols", function()
  c.open(SHAPES)
  local outline = c.ask("documentSymbol")
  same(c.labels(outline, "name"), { "shapes" })
  same(vim.list_slice(c.labels(outline[1].children, "name"), 1, 4), { "WP", "shape", "square", "tally" })
  same(c.labels(outline[1].children[3].children, "name"), { "side", "area", "grow" })
  local found = c.send("workspace/symbol", { query = "twiReal" })
  same(c.places(c.labels(found, "location")), { "z_shapes.f90:64:twice_real" })
end)

test("the call hierarchy", function()
  local function calls(direction, side, file, at)
    c.open(file)
    c.go(at)
    local found = c.send("callHierarchy/" .. direction, { item = c.ask("prepareCallHierarchy")[1] })
    return vim.fn.sort(c.labels(c.labels(found, side), "name"))
  end
  same(calls("incomingCalls", "from", MAIN, "call gre|et"), { "LEGACY", "latin", "main" })
  same(calls("incomingCalls", "from", SHAPES, "function square_a|rea"), { "main" })
  same(calls("outgoingCalls", "to", MAIN, "program ma|in"), { "greet", "grow", "measure", "report", "twice_integer" })
end)

test("offloaded loops", function()
  c.open("kernels.f90")
  vim.lsp.inlay_hint.enable(true, { bufnr = 0 })
  c.await_diagnostics({
    "9:this loop stays on one thread, as an iteration may use a part of `u` that another writes",
  })
  local hints = {}
  c.wait("hints", function()
    for _, found in ipairs(vim.lsp.inlay_hint.get({ bufnr = 0 })) do
      hints[found.inlay_hint.position.line + 1] = found.inlay_hint.label
    end
    return next(hints)
  end)
  contains(hints[4], "u is in no clause, and is copied in unless present")
  contains(hints[4], "loop over i: gang, vector, along x")
  contains(hints[9], "the loop runs in order")
end)

test("bad files and requests leave the server running", function()
  c.open("unsaved.f90")
  vim.api.nvim_buf_set_lines(0, 0, -1, true, { "module one", "use two, a => b", "end" })
  c.open("unsaved_too.f90")
  vim.api.nvim_buf_set_lines(0, 0, -1, true, { "module two", "use one, b => a", "end" })
  same(places("definition", "unsaved.f90", "|a =>"), {})
  vim.api.nvim_buf_set_lines(0, 0, -1, true, { "\0" })
  contains(c.diagnostics()[1], "is not a text file")
  contains(select(2, c.send("textDocument/hover", { textDocument = 7 })), "invalid type")
  contains(select(2, c.send("no/such", vim.empty_dict())), "not supported")
  same(c.ask("hover", { position = { line = 9999, character = 9999 } }), nil)
  same(places("definition", MAIN, "room%|n"), { "z_shapes.f90:7:n" })
end)

test("a file that appears on the disk", function()
  c.open(MAIN)
  c.type("implicit none", "use late")
  same(c.diagnostics(), { "5:cannot find the module `late`" })
  vim.fn.writefile({ "module late", "end" }, "plain/late.f90")
  c.client:notify("textDocument/didSave", { textDocument = { uri = vim.uri_from_bufnr(0) } })
  c.await_diagnostics({})
  vim.fn.delete("plain/late.f90")
end)
c.stop()

test("the options of fpm.toml", function()
  c.start("package")
  c.open("src/library.f90")
  same(c.diagnostics(), { "6:`implied` has no declared type, and IMPLICIT NONE is in force" })
  c.stop()
end)

test("the options of compile_commands.json", function()
  c.start("database")
  c.open("solver.f90")
  same(c.diagnostics(), { "4:`idle` is declared, but never used" })
  c.stop()
end)

test("an installed module", function()
  c.start("installed")
  c.open("ranks.f90")
  same(#c.diagnostics(), 1)
  contains(c.diagnostics()[1], "6:")
  contains(hover("mpi_comm_wo|rld"), "integer(4), parameter :: mpi_comm_world")
  assert(vim.list_contains(completions("end program", "call mpi_fin"), "mpi_finalize"))
  contains(rename("ranks.f90", "mpi_comm_wo|rld", "world"), "outside of the project")
  c.stop()
end)

os.exit(failures)
