"""Notes and definitions that the tests of derivations share."""

FIRED, NEVER = "The kiln is fired on Mondays", "The kiln is never fired on Mondays"
GLAZE = "We mix the glaze outdoors"
DEFINITION = ".engramlint/derivations/clash.yaml"


def note(title, *lines, head=""):
    return f"---\ntitle: {title}\n{head}---\n\n" + "".join(f"- [fact] {line}\n" for line in lines)


def definition(sources="new: {kind: changes}", task='use: llm, prompt: "Judge {{ new }}"', more="", emit=""):
    return (
        f"sources: {{{sources}}}\nmodel: local\ntasks: [{{{task}}}]\n"
        f"emit: {{collection: relations, type: contradiction{emit}}}\n{more}"
    )


def kiln(vault, text=None):
    notes = {"a.md": note("Days", FIRED), "b.md": note("Rest", NEVER)}
    return vault.write({**notes, DEFINITION: text or definition()})


def relation(*citations, **fields):
    usual = {"text": "They clash", "explanation": "One says never", "confidence": 0.9}
    return {"citations": list(citations), "subject": citations[0], "object": citations[-1], **usual, **fields}


def derive(vault, *arguments):
    result = vault.run("derive", "--format", "json", *arguments)
    assert result.status == 0, result.err
    return result.json["derivations"]


def records(vault, *arguments):
    return vault.run("records", "--format", "json", *arguments).json["records"]


def last_run(vault):
    return vault.run("runs", "last", "--format", "json").json["runs"][0]
