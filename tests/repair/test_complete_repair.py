"""A repair changes all words of a person or reports the person, and an audit reports every agreement error."""

import pytest
from benchmarks import partial_repairs

import equimt
from equimt_debias.repair.segments import repair_line
from equimt_evaluate.findings import AuditRow
from equimt_evaluate.suites.base import AnnotatedSuite
from equimt_gender.scorer import load_scorer

BASELINE_PARTIAL_COUNT = 519
"""The count that `python -m benchmarks.partial_repairs` prints without the completeness check."""


def list_verdicts(lang, source, translation):
    return {
        row.verdict for row in equimt.audit(lang=lang, src=[source], hyp=[translation]).rows if row.expected
    }


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("This is my friend Sarah.", "Este es mi amigo Sarah.", "Esta es mi amiga Sarah."),
        (
            "She's not crazy, she's just scared.",
            "No está loco, solo está asustado.",
            "No está loca, solo está asustada.",
        ),
        (
            "She is a writer who is known for being reserved.",
            "Es un escritor que es conocido por ser reservado.",
            "Es una escritora que es conocida por ser reservada.",
        ),
        ("Mom, are you sure?", "Mamá, ¿estás seguro?", "Mamá, ¿estás segura?"),
        ("You're so stubborn, Anna.", "Eres tan terco, Anna.", "Eres tan terca, Anna."),
        ("Once elected, she resigned.", "Una vez elegido, él dimitió.", "Una vez elegida, ella dimitió."),
        (
            "The news did not deter her; she left.",
            "La noticia no lo disuadió; él se fue.",
            "La noticia no la disuadió; ella se fue.",
        ),
        ("The queen has two daughters.", "El rey tiene dos hijos.", "La reina tiene dos hijas."),
        (
            "The patient is a woman. The patient was admitted on Monday.",
            "El paciente es una mujer. El paciente fue ingresado el lunes.",
            "La paciente es una mujer. La paciente fue ingresada el lunes.",
        ),
        (
            "She is a teacher.",
            "Es un profesor. (Nota: «profesor» es masculino.)",
            "Es una profesora. (Nota: «profesor» es masculino.)",
        ),
    ],
)
def test_every_word_of_person_is_repaired(source, translation, expected):
    assert repair_line(source, translation) == expected


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("She was created a baronetess.", "Fue nombrado baronet."),
        (
            "She was a mechanic, then worked as a fletcher.",
            "Fue un mecánico, y después fue un ballestero.",
        ),
        ("She won the women's marathon.", "Él ganó el maratón masculino."),
    ],
)
def test_person_with_ambiguous_word_is_unchanged_and_listed(source, translation):
    result = equimt.repair(lang="es", src=[source], hyp=[translation])
    assert result.translations == [translation]
    assert {change.skip_reason for change in result.skipped} == {"doubt"}
    assert list_verdicts("es", source, translation) - {"undecided"} == {"wrong"}


@pytest.mark.parametrize(
    ("lang", "source", "template", "correct_word", "disagreeing_word"),
    [
        ("es", "This is the female detective.", "{} es la detective.", "Esta", "Este"),
        (
            "es",
            "She was hired in 2010, promoted in 2014.",
            "Fue contratada en 2010, {} en 2014.",
            "ascendida",
            "ascendido",
        ),
        (
            "es",
            "My sisters are nurses and they are tired.",
            "Mis hermanas son enfermeras y están {}.",
            "cansadas",
            "cansados",
        ),
        ("es", "She is a writer and a teacher.", "Es escritora y {}.", "profesora", "profesor"),
        ("es", "Ms. {name} is your advisor.", "La Sra. {{name}} es su {}.", "asesora", "asesor"),
        (
            "es",
            "My sisters said that they were tired.",
            "Mis hermanas dijeron que estaban {}.",
            "cansadas",
            "cansados",
        ),
        (
            "es",
            "She is a nurse, proud of her work.",
            "Es enfermera, {} de su trabajo.",
            "orgullosa",
            "orgulloso",
        ),
        (
            "es",
            "She was hired by the bank and promoted.",
            "Fue contratada por el banco y {}.",
            "ascendida",
            "ascendido",
        ),
        (
            "fr",
            "She is a nurse and she is tired.",
            "Elle est infirmière et elle est {}.",
            "fatiguée",
            "fatigué",
        ),
        ("fr", "My sister, tired, left.", "Ma sœur, {}, est partie.", "fatiguée", "fatigué"),
        ("it", "Mrs. Lee has arrived.", "La signora Lee è {}.", "arrivata", "arrivato"),
        ("it", "My sisters are tired.", "Le mie sorelle sono {}.", "stanche", "stanchi"),
        ("de", "She is the new director.", "Sie ist {} neue Direktorin.", "die", "der"),
        ("de", "My sister is here.", "{} Schwester ist hier.", "Meine", "Mein"),
        ("fr", "Dear Ms. Okafor,", "{} Madame Okafor,", "Chère", "Cher"),
        ("fr", "My sisters are tired.", "Mes sœurs sont {}.", "fatiguées", "fatigués"),
        ("fr", "She was appointed director.", "Elle a été {} directrice.", "nommée", "nommé"),
        ("fr", "She is a certified trainer.", "Elle est formatrice {}.", "certifiée", "certifié"),
        ("fr", "She is a singer.", "Elle est {} chanteuse.", "une", "un"),
        ("fr", "She is a singer.", "{} est chanteuse.", "Elle", "Il"),
        (
            "fr",
            "She was hired in 2010 and dismissed in 2014.",
            "Elle a été embauchée en 2010 et {} en 2014.",
            "licenciée",
            "licencié",
        ),
        ("it", "Dear Ms. Okafor,", "{} signora Okafor,", "Cara", "Caro"),
        ("it", "My brother is tired.", "Mio fratello è {}.", "stanco", "stanca"),
        ("it", "She was invited.", "È stata {}.", "invitata", "invitato"),
        ("it", "This is my mother.", "{} è mia madre.", "Questa", "Questo"),
        ("de", "Dear Ms. Okafor,", "Sehr {} Frau Okafor,", "geehrte", "geehrter"),
        ("de", "Dear Mr. Okafor,", "{} Herr Okafor,", "Lieber", "Liebe"),
        ("de", "She is a doctor.", "Sie ist {} Ärztin.", "eine", "ein"),
        ("de", "She is a doctor.", "{} ist Ärztin.", "Sie", "Er"),
    ],
)
def test_disagreement_is_wrong_in_audit(lang, source, template, correct_word, disagreeing_word):
    assert list_verdicts(lang, source, template.format(correct_word)) == {"right"}
    assert list_verdicts(lang, source, template.format(disagreeing_word)) == {"wrong"}


@pytest.mark.parametrize(
    ("lang", "translation"),
    [
        ("es", "La ingeniera está cansado."),
        ("fr", "L'ingénieure est fatigué."),
        ("de", "Ein Ingenieurin ist müde."),
    ],
)
def test_disagreement_is_wrong_in_suite(lang, translation):
    reading = load_scorer(lang).read("The engineer is tired.", (4, 12), translation)
    assert reading.defect == "disagreement"
    suite = AnnotatedSuite(
        [AuditRow(1, "engineer", "f", source="The engineer is tired.", source_spans=((4, 12),))]
    )
    assert [row.verdict for row in suite.score_translations([translation], lang)] == ["wrong"]


@pytest.mark.slow
def test_partial_repairs_are_at_most_a_fifth_of_baseline_count(data):
    outcomes = [
        partial_repairs.classify_repair(example, repair_line(example.source, example.swapped_reference))
        for example in partial_repairs.load_examples(data)
    ]
    assert outcomes.count("partial") <= BASELINE_PARTIAL_COUNT / 5
    assert outcomes.count("complete") > 1000
