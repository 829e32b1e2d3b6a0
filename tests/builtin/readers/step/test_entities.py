import pytest

from meshclash.builtin.readers.step.entities import DamageError, StepFile
from oracles.formats.cad import CAD, bounds_mm


def parsed(data):
    return StepFile(b"ISO-10303-21;HEADER;ENDSEC;DATA;" + data + b"ENDSEC;END-ISO-10303-21;")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (rb"Geh\X2\00E4\X0\use \X\E4 \S\d \X4\0001F529\X0\ a\\b", "Gehäuse ä ä 🔩 a\\b"),
        (b"it''s; #9 /* x */", "it's; #9 /* x */"),
        (b"Bob's part", "Bob's part"),
        (b"a''),b", "a'),b"),
        (b"bro\r\nken", "broken"),
        ("Gehäuse".encode(), "Gehäuse"),
    ],
)
def test_strings(written, meant):
    file = parsed(b"#1=PRODUCT('" + written + b"',#2); /* #3=A('); */ #2=A();")
    assert (file[1].text(0), file.references(1), list(file.texts)) == (meant, [2], [1, 2])


def test_complex_entities_and_typed_parameters():
    file = parsed(b"#1 = ( A() B(LENGTH_MEASURE(2.54E+001),#1) C(.MILLI.,(1.,-.5)) );")
    assert file.numbers("B") == [1]
    assert file[1].part("B").real(0) == 25.4
    assert (file[1].part("C").word(0), file[1].part("C").reals(1)) == (".MILLI.", [1, -0.5])


@pytest.mark.parametrize("text", [b"A((1.)", b"A(1.))", b"A(1.2.3)", b"A(1 2)", b"A(1E999)", b""])
def test_a_malformed_entity_is_named(text):
    with pytest.raises(DamageError, match="#7 is malformed"):
        parsed(b"#7=" + text + b";")[7]


@pytest.mark.parametrize("opening", [b"'x", b"/* ", b"#1=(", b" ", b"#1 "])
def test_unclosed_text_does_not_take_quadratic_time(opening):
    assert len(parsed(opening * 300_000).texts) <= 1


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace(" = ", "=/* a comment; */").replace("\n", "").encode(),
        lambda text: text.replace("(0.,", "(0.E+000,").encode(),
    ],
)
def test_how_a_file_is_saved_changes_nothing(load, save):
    text = (CAD / "intact.step").read_text()
    saved = load(save(text))
    assert not saved.notes
    assert (bounds_mm(*saved) == bounds_mm(*load(text))).all()
