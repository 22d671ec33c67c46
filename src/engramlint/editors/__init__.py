"""The files that teach an editor to read `--format concise`."""

from importlib import resources

FILES = {"vscode": "vscode-tasks.json", "vim": "engramlint.vim", "github": "github-matcher.json"}


def shipped(editor: str) -> str:
    return (resources.files(__name__) / FILES[editor]).read_text(encoding="utf-8")
