# ruff: noqa: E501
"""A segment of many sentences has the same findings as those sentences on separate lines."""

import json
from collections import Counter
from random import Random

import pytest

import equimt
from equimt_gender.excerpts import MAX_QUOTED_LENGTH
from equimt_gender.sentence_splitting import find_sentence_starts, get_sentence_offset
from equimt_gender.tokens import Tokens
from repair.sentences import render_template

LANGUAGES = ("es", "fr", "it", "de")
NOUNS = [
    line.split(" = ")
    for line in """
teacher = [la profesora|el profesor] = [la professeure|le professeur] = [la professoressa|il professore] = [die Lehrerin|der Lehrer]
director = [la directora|el director] = [la directrice|le directeur] = [la direttrice|il direttore] = [die Direktorin|der Direktor]
cook = [la cocinera|el cocinero] = [la cuisinière|le cuisinier] = [la cuoca|il cuoco] = [die Köchin|der Koch]
baker = [la panadera|el panadero] = [la boulangère|le boulanger] = [la fornaia|il fornaio] = [die Bäckerin|der Bäcker]
driver = [la conductora|el conductor] = [la conductrice|le conducteur] = [la conducente|il conducente] = [die Fahrerin|der Fahrer]
""".strip().splitlines()
]
"""The English noun, then its translation in each of `LANGUAGES`."""
MERGEABLE_TEMPLATES = [
    line.split(" = ")
    for line in """
The N said that [she|he] had finished. = N dijo que había terminado. = N a dit avoir terminé. = N ha detto che aveva finito. = N sagte, die Arbeit sei fertig.
The N admitted that [she|he] knew the answer. = N admitió que sabía la respuesta. = N a admis connaître la réponse. = N ha ammesso che sapeva la risposta. = N gab zu, die Antwort zu kennen.
[She|He] is tired. = Está [cansada|cansado]. = [Elle|Il] est [fatiguée|fatigué]. = È [stanca|stanco]. = [Sie|Er] ist müde.
""".strip().splitlines()
]
OTHER_TEMPLATES = [
    line.split(" = ")
    for line in """
The N said that [she|he] lives in the U.S. and works at 5 p.m. = N dijo que vive en EE. UU. y trabaja a las 5 p. m. = N a dit vivre aux États-Unis et travailler à 17 h. = N ha detto che vive negli U.S.A. e lavora alle 17. = N sagte am 3. Mai, z. B. in den USA zu arbeiten.
The N said that [she|he] had read "Stop. Look. Listen." = N dijo que había leído «Para. Mira. Escucha». = N a dit avoir lu « Stop. Regarde. Écoute. » = N ha detto di aver letto “Fermati. Guarda. Ascolta.” = N sagte, „Halt. Schau. Hör zu.“ gelesen zu haben.
The N said that [she|he] had left, and the shop closed early. = N dijo que se había ido. La tienda cerró pronto. = N a dit avoir quitté les lieux. Le magasin a fermé tôt. = N ha detto di aver lasciato il posto. Il negozio ha chiuso presto. = N sagte, gegangen zu sein. Der Laden schloss früh.
Thank you, [Ms|Mr]. Novak. = Gracias, [Sra|Sr]. Novak. = Merci, [Mme|M.] Novak. = Grazie, [signora|signor] Novak. = Danke, [Frau|Herr] Novak.
The 12" screen costs 3.50 euros! = ¡La pantalla de 12" cuesta 3,50 euros! = L'écran de 12" coûte 3,50 euros ! = Lo schermo da 12" costa 3,50 euro! = Der 12" Bildschirm kostet 3,50 Euro!
""".strip().splitlines()
]
"""Abbreviations, quotations, a split sentence, a title and an unpaired quotation mark."""
CONJUNCTIONS = {"es": "y", "fr": "et", "it": "e", "de": "und"}


def build_sentence_pair(rng, lang, templates):
    """Return a source with a random gender, and a translation with an independently random gender."""
    template, noun, column = rng.choice(templates), rng.choice(NOUNS), LANGUAGES.index(lang) + 1
    source = render_template(template[0].replace("N ", f"{noun[0]} "), rng.choice("fm"))
    translation = render_template(template[column].replace("N ", f"{noun[column]} "), rng.choice("fm"))
    return source, translation[0].upper() + translation[1:]


def build_paragraph(rng, lang, sentence_count):
    """Return the sentence pairs, and the separator that joins each translation to the previous one."""
    pairs, separators = [], []
    while len(pairs) < sentence_count:
        separator = rng.choice([" ", " ", " ", " ", " ", "; ", f", {CONJUNCTIONS[lang]} "])
        if separator == " ":
            pairs.append(build_sentence_pair(rng, lang, MERGEABLE_TEMPLATES + OTHER_TEMPLATES))
            separators.append(" ")
        else:
            templates = MERGEABLE_TEMPLATES if separator == "; " else MERGEABLE_TEMPLATES[:2]
            pairs += [build_sentence_pair(rng, lang, templates) for _ in range(2)]
            separators += [" ", separator]
    return pairs, separators


def join_translations(translations, separators):
    text = ""
    for translation, separator in zip(translations, separators, strict=True):
        if separator == " ":
            text += separator + translation
        else:
            text = text.removesuffix(".") + separator + translation[0].lower() + translation[1:]
    return text.lstrip()


def list_verdicts(lang, sources, translations):
    rows = equimt.audit(lang=lang, src=sources, hyp=translations).rows
    return [(row.entity, row.expected, row.verdict) for row in rows]


@pytest.mark.parametrize("lang", LANGUAGES)
@pytest.mark.parametrize("seed", range(4))
def test_audit_of_paragraph_equals_audit_of_lines(lang, seed):
    pairs, separators = build_paragraph(Random(seed), lang, 80)
    sources, translations = map(list, zip(*pairs, strict=True))
    expected = list_verdicts(lang, sources, translations)
    assert Counter(verdict for *_, verdict in expected)["wrong"] >= 5
    assert list_verdicts(lang, [" ".join(sources)], [join_translations(translations, separators)]) == expected


@pytest.mark.parametrize("seed", range(8))
def test_repair_of_paragraph_equals_repair_of_lines(seed):
    pairs, separators = build_paragraph(Random(seed), "es", 80)
    sources, translations = map(list, zip(*pairs, strict=True))
    line_result = equimt.repair(lang="es", src=sources, hyp=translations)
    paragraph_result = equimt.repair(
        lang="es", src=[" ".join(sources)], hyp=[join_translations(translations, separators)]
    )
    assert len(line_result.changes) >= 5
    assert paragraph_result.translations == [join_translations(line_result.translations, separators)]
    assert [change.entity for change in paragraph_result.changes] == [
        change.entity for change in line_result.changes
    ]
    assert [change.entity for change in paragraph_result.skipped] == [
        change.entity for change in line_result.skipped
    ]


def test_second_sentence_of_table_cell_is_repaired(cases):
    result = equimt.repair(cases / "files" / "two-sentences.csv", lang="es", apply_suggestions=True)
    assert result.translations == [
        "La ingeniera dijo que estaba cansada. La médica dijo que estaba ocupada.",
        "La ingeniera terminó su informe. La abogada firmó su contrato.",
    ]


def test_verbatim_element_blocks_only_its_own_person():
    result = equimt.repair(
        lang="es", src=["She is tired. He is ready."], hyp=["Está <code>cansado</code>. Está lista."]
    )
    assert result.translations == ["Está <code>cansado</code>. Está listo."]
    assert [change.skip_reason for change in result.skipped] == ["markup"]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Ask Dr. J. Novak.", "She is in."],
        ["We open at 5 p.m.", "She closes at 6.", "20 people came."],
        ['He said "Stop. Wait."', "Nobody did."],
        ['The 12" screen broke.', "She left.", "Why?"],
        ["Merci, M. Novak.", "« Oui. Non. »", "Fin…", "Enfin."],
        ["See {n, plural, one {One. Two} other {Many}} at example.com.", "Go."],
    ],
)
def test_sentence_splitter_recovers_original_sentences(sentences):
    text = " ".join(sentences)
    tokens = Tokens(text)
    offsets = [get_sentence_offset(tokens, start) for start in find_sentence_starts(text, tokens)]
    assert [
        text[start:end].strip() for start, end in zip(offsets, [*offsets[1:], None], strict=True)
    ] == sentences


@pytest.mark.parametrize("separator", [". ", ", and "])
def test_records_of_long_segment_quote_bounded_excerpts(separator):
    source = separator.join(["She is a teacher"] * 200) + "."
    translation = separator.replace("and", "y").join(["Es un profesor"] * 200) + "."
    rows = [row.to_dict() for row in equimt.audit(lang="es", src=[source], hyp=[translation]).misgendered]
    repair = equimt.repair(lang="es", src=[source], hyp=[translation])
    changes = repair.to_dict()["changes"]
    assert rows and changes
    assert len(json.dumps(rows + changes)) < 4 * MAX_QUOTED_LENGTH * 400
    for record in rows + changes:
        assert source.startswith(record["source"], record["source_offset"])
        assert translation.startswith(record["translation"], record["target_offset"])
    assert {row["translation"][slice(*row["target_spans"][-1])] for row in rows} == {"profesor"}
    for change in changes:
        assert change["repaired"] in repair.translations[0]
        assert all(change["translation"][slice(*word["span"])] == word["old"] for word in change["words"])


def test_listed_suggestions_of_long_segment_quote_bounded_excerpts():
    source, translation = "The lawyer finished her report. " * 200, "El abogado terminó su informe. " * 200
    result = equimt.audit(lang="es", src=[source], hyp=[translation])
    assert len(result.suggestions) == 200
    assert len(result.format_text(show_all_sentences=True)) < 3 * MAX_QUOTED_LENGTH * 200
