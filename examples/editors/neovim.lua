-- For init.lua, Neovim 0.11 or later. Needs `engramlint` on your PATH, with the extra `lsp`.
vim.lsp.config("engramlint", {
  cmd = { "engramlint", "server" },
  filetypes = { "markdown" },
  root_markers = { ".engramlint.yaml" },
  workspace_required = true, -- Leaves Markdown outside an archive alone.
})
vim.lsp.enable("engramlint")
