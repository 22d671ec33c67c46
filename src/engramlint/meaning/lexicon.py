"""The English and German words by which lines are sorted before a model reads them."""

import re

from engramlint.regex import lazy


def any_of(words: str, *, whole: bool = False) -> re.Pattern[str]:
    """Comma-separated patterns, matched as whole words, or with `whole` as the whole text."""
    choices = "|".join(word.strip() for word in words.split(","))
    return lazy(rf"\W*(?:{choices})\W*\Z" if whole else rf"(?<![\w-])(?:{choices})(?![\w-])", re.IGNORECASE)


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Headings, labels and lead-ins under which lines are not claims about how things stand.
NOT_IN_FORCE = any_of(
    "alternatives?, (?:considered|other|rejected) options?, options? considered, pros and cons, rejected, "
    "out[ -]of[ -]scope, non-goals?, deferred, superseded, deprecated, to-?dos?, open questions?, "
    "alternativen, verworfen\\w*, abgelehnt\\w*, offene fragen"
)
NO_CLAIMS_BELOW = any_of(
    "related, relations?, relationships, see also, references?, cross-references, further reading, "
    "citations, table of contents, navigation, evidence, changelog, change log, history, timeline, "
    "next steps?, action items?, follow-?ups?, future \\w+, roadmap, backlog, checklist, ideas, "
    "contributing factors, (?:five|5) whys, myths?, misconceptions?, "
    "anti-?patterns?, symptoms?, root causes?, what (?:happened|went \\w+), incidents?, post-?mortem, "
    "decision drivers, problem statement, test results, success (?:criteria|metrics), acceptance criteria, "
    "(?:files?|code) (?:changed|modified|created|reviewed), session \\d+, (?:pr|issue) #?\\d+, "
    "when (?:not )?to (?:use|apply), red flags, warning signs, common mistakes, failure modes?, "
    "siehe auch, verwandt\\w*, quellen, verlauf, historie, nächste schritte, aufgaben"
)
NO_CLAIMS_HEADING = any_of(
    "links?, sources?, contents, index, tags?, keywords, status, meta(?:data)?, log, tasks?, questions?, "
    "options?(?: \\w+)?, pros?, cons?, good, bad, wrong, incorrect, before, old, previous(?:ly)?, avoid, "
    "don'?t, don'?ts, do not, never, not \\w+, (?:the )?problems?, issues?, causes?, errors?, risks?, "
    "context, triggers?, examples?(?: \\w+)?, results?, outcomes?, findings?, metrics, impact(?: score)?, "
    "commits?, changes, measurements?, pain points, test cases, \\w+ findings, risk assessment, benefits?, "
    "validat(?:ed|ion)(?: count)?, verified(?: .*)?, \\w*[ ]?score, atomicity, confidence, category, date, "
    "created, (?:last )?updated, authors?, effort, priority, origin, provenance, beispiele?, kontext, "
    "datum, falsch, vorher, vermeiden, optionen, vorteile, nachteile, inhalt",
    whole=True,
)
# Headings and labels that add nothing to the title.
EMPTY_HEADING = any_of(
    "observations?, notes?, statement, summary, overview, description, details?, purpose, general, facts?, "
    "(?:the )?(?:rule|pattern|solution|fix|lesson|insight|principle|decision)s?(?: outcome)?, key \\w+, "
    "core \\w+, important, tl;?dr, application, practice, learnings?, constraints.*, preferences.*, "
    "beobachtungen, notizen, hinweis, wichtig, zusammenfassung, überblick, beschreibung, entscheidung, "
    "regeln?",
    whole=True,
)
DECISION_HEADING = lazy(
    r"\W*(?:\d+\W+)?(?:the |final |key )?(?:decisions?(?! drivers)|entscheidung(?:en)?|beschl[uü]sse?)\b",
    re.IGNORECASE,
)
CONTEXT_HEADING = lazy(r"\W*(?:context|kontext|status|consequences|konsequenzen)\b", re.IGNORECASE)
# Titles of notes that record what happened, or what is yet to do.
RECORD_TITLE = any_of(
    "change ?log, release notes, retro(?:spective)?, post-?mortem, session \\d+, (?:pr|issue) ?#?\\d+, "
    "status (?:report|update), progress (?:report|log), (?:work|build|debate) log, completed \\w+, "
    "(?:review|qa|audit|research) (?:findings|report|summary), to-?do(?: list)?, backlog, inbox, "
    "root cause analysis, incident report, code of conduct, protokoll, tagebuch"
)
NOT_CLAIMS = word_set(
    "todo to-do task question idea proposal option alternative hypothesis rejected deferred out-of-scope "
    "superseded deprecated obsolete history log navigation frage idee aufgabe verworfen abgelehnt"
)
NOT_SO_TAGS = word_set("rejected deferred out-of-scope superseded obsolete todo verworfen abgelehnt")
NOT_A_CLAIM_START = lazy(
    r"\W*(?:\[.\] |(?:good|bad|neutral|gut|schlecht), (?:because|since|as|weil|da)\b|"
    r"(?:todo|fixme|tbd)\b|❌|🚫|"
    r"(?:see|siehe|refer to|read more|learn more|"
    r"for (?:more|further|details|example|instance)|e\.g\.|z\. ?b\.)\W|"
    r"(?:this|the following) (?:note|page|memory|document|file|section|guide|folder|"
    r"directory|index|recipe)\b)",
    re.IGNORECASE,
)
ANAPHOR = any_of(
    "it, its, this, that, these, those, they, their, both, neither, so, then, otherwise, but, and, das, "
    "dies\\w*, dann"
)

AUXILIARIES = word_set(
    "is are am isn't aren't has have hasn't haven't does do doesn't don't must should shall may can cannot "
    "can't will won't never always only no not ist sind bin hat haben habe wird werden muss müssen soll "
    "sollen darf dürfen kann können gibt nie immer nur nicht kein keine"
)
_VERBS = (
    "accept add allow apply arrive ask assign avoid batch become begin belong block bring build buy call "
    "cap change charge check choose close come commit contain cost count cover create default define "
    "delete deliver depend deploy describe disable document drink drive drop eat enable end enforce ensure "
    "exclude exist exit expect expire fail fall fetch follow generate get give go handle happen hate hold "
    "ignore include install keep last lead leave let like limit listen live load lock log look love make "
    "mark match mean meet merge move name need open order own pass pay pin place play prefer prevent "
    "produce provide publish push put reach read receive record reject release rely remain remove render "
    "replace reply report require reset resolve retain retry return review rotate route run save search "
    "sell send serve set ship show sign sit skip speak split start stay stop store support take test track "
    "treat trigger try update use validate verify wait want work write"
)
VERBS = frozenset(
    form
    for verb in _VERBS.split()
    for form in (verb, f"{verb}s", f"{verb}es", f"{verb.removesuffix('y')}ies")
) | word_set(
    "läuft laufen liegt liegen steht stehen bleibt bleiben kostet kosten dauert dauern gilt gelten braucht "
    "brauchen nutzt nutzen verwendet verwenden öffnet schließt beginnt endet kommt kommen geht gehen findet"
)
PAST = lazy(
    r"\b(?:was|were|had|did|wasn't|weren't|didn't|went|took|found|got|made|ran|came|gave|saw|said|wrote|met|sent|"
    r"broke|caught|became|began|bought|flew|spoke|told|won|lost|war|waren|wurden?|hatten?|ging|kam|traf|flog|"
    r"ge[a-zäöüß]{3,}(?:t|en)\b(?=\W*$)|(?!\w*eed\b)[a-z]{3,}ed)\b",
    re.IGNORECASE,
)
PLAIN_PAST = any_of("was, were, had, did, wasn't, weren't, didn't, war, waren, wurden?, hatten?")
INCIDENT_REFERENCE = lazy(
    r"#\d{2,}|\b(?:session|batch|run|pr|issue|commit) `?[\da-f]*\d[\da-f]*\b", re.IGNORECASE
)

CHANGE = any_of(
    "now, nowadays, these days, no longer, no more, any ?more, "
    "since(?! (?:it|they|we|this|that|there)\\b), as of, from now on, going forward, henceforth, "
    "used to(?= be| live| work| have), moved, switched, changed, migrated, relocated, replaced, renamed, "
    "raised, lowered, rescheduled, postponed, upgraded, downgraded, quit, stopped, gave up, given up, "
    "took over, taken over, jetzt, nun, inzwischen, mittlerweile, neuerdings, seit, seitdem, nicht mehr, "
    "kein\\w* (?:\\w+ )(?:\\w+ )?mehr, ab sofort, künftig, umgezogen, gewechselt, umgestellt, geändert, "
    "verschoben, verlegt, aufgehört, "
    "erhöht, gesenkt, übernommen"
)
NEGATION = any_of(
    "not, no, never, none, nothing, without, cannot, \\w+n['’]t, nicht, nie, niemals, kein\\w*, ohne"
)
EXCLUSIVE = any_of(
    "only, sole(?:ly)?, just, exclusively, single, alone, instead, nur, einzig\\w*, ausschließlich, statt"
)
STOP_WORDS = word_set(
    "a an the of to in on at for by with from and or as is are be it its this that we i you our my "
    "der die das den dem des ein eine einen einem einer und oder im am an auf für von mit zu ist sind wir ich"
)
CONNECTIVES = word_set(
    "when if then than them they their there which what each any all into before after so but also just "
    "more one use instead your wenn dann als auch aber nach vor bei aus es sie"
)
GERMAN = word_set(
    "der das den dem des ein eine einen einem einer und oder im auf für von mit zu zum zur ist sind wir ich "
    "wird werden nicht kein keine nur bei aus nach um vom bis seit mein meine uns"
)
ENGLISH = word_set("the a of to on at for by with from and or is are be it this that we i you our my not no")
UNTELLING = STOP_WORDS | AUXILIARIES | CONNECTIVES
# Each day from Monday on, in English and German.
WEEK = (
    "monday,montag tuesday,dienstag wednesday,mittwoch thursday,donnerstag friday,freitag "
    "saturday,samstag sunday,sonntag"
)
