" Vim compiler file for engramlint. Save it as compiler/engramlint.vim in your
" runtime path; then `:compiler engramlint` and `:make` fill the quickfix list.

if exists('current_compiler')
  finish
endif
let current_compiler = 'engramlint'

if exists(':CompilerSet') != 2
  command -nargs=* CompilerSet setlocal <args>
endif

let s:cpoptions = &cpoptions
set cpoptions&vim

" %c counts bytes.
CompilerSet makeprg=engramlint\ check\ --format\ concise\ --columns\ utf-8
" Any other line stays in the list as text, so that a run that failed does not look clean.
CompilerSet errorformat=
      \%f:%l:%c:\ %trror\ %m,
      \%f:%l:%c:\ %tarning\ %m,
      \%f:%l:%c:\ %totice\ %m

let &cpoptions = s:cpoptions
unlet s:cpoptions
