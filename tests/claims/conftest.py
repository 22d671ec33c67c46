import pytest
from support import TODAY

RELATIONS = "[hq, headquartered_in, margin, version, price, works_at, tax, location, uses]"


class Claims:
    """A vault with single-valued relations, and short ways to fill and ask it."""

    def __init__(self, vault):
        self.vault = vault
        self.configure()

    def configure(self, *lines):
        text = "".join(f"  {line}\n" for line in (f"single_valued: {RELATIONS}", *lines))
        self.vault.write({".engramlint.yaml": f"claims:\n{text}"})

    def note(self, name, *claims, body="", **keys):
        lines = [f"{key}: {value}" for key, value in keys.items()]
        lines += ["claims:", *(f"- {{{claim}}}" for claim in claims)] if claims else []
        head = "---\n" + "".join(f"{line}\n" for line in lines) + "---\n" if lines else ""
        self.vault.write({f"{name}.md": f"{head}{body}\n"})

    def hq(self, name, value, more="", **keys):
        self.note(name, f"subject: Acme, relation: hq, value: {value}, {more}".rstrip(", "), **keys)

    def run(self, *arguments):
        return self.vault.run(*arguments, "--today", TODAY)

    def findings(self, code="C"):
        return self.vault.findings("--select", code)

    def codes(self):
        return sorted(finding["code"] for finding in self.findings())

    def id(self, code):
        (finding,) = self.findings(code)
        return finding["id"]

    def listed(self):
        return self.run("claims", "--format", "json").json["claims"]

    def retracted(self):
        return sorted(claim["path"] for claim in self.listed() if claim["state"] == "retracted")

    def get(self, key):
        result = self.run("claims", "get", key)
        return result.out.strip() if result.status == 0 else None


@pytest.fixture
def claims(vault):
    return Claims(vault)


@pytest.fixture
def plugin():
    """Registers a plugin object for the length of a test."""
    from engramlint.engine.plugins import installed

    manager, registered = installed().manager, []
    yield lambda given: registered.append(manager.register(given))
    for name in registered:
        manager.unregister(name=name)
