import pytest

from reflexnb import ReflexionError
from reflexnb.core.text_files import decoded

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

GERMAN = "task,expect\nWie groß ist die Fläche der Türkei?,1\nWofür steht „Größe“?,2\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_unicode_is_read(encoding):
    text = "task\nŁódź, Москва, 東京\n"
    assert decoded(f"\ufeff{text}".replace("\n", "\r\n").encode(encoding)) == text


@pytest.mark.parametrize(
    "text", [GERMAN, "Où est né le père de Molière ?\n", "¿Cuál es el río más largo de España?\n"]
)
def test_windows_1252_is_read(text):
    assert decoded(text.encode("cp1252")) == text


@pytest.mark.parametrize("word", ["°C", "naïve", "£5", "µm", "÷", "O\u2019Neil", "½"])
def test_a_lone_symbol_is_read_as_windows_1252_and_shown_to_be_checked(word):
    with pytest.warns(UserWarning, match=f"a.csv .*Windows-1252.*line 2 should hold `{word}`"):
        assert decoded(f"task\nSay {word} now".encode("cp1252"), "a.csv") == f"task\nSay {word} now"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Które miasto leży nad Wisłą?", "cp1250"),
        ("Která řeka teče přes Plzeň?", "cp1250"),
        ("Москва", "cp1251"),
        ("Ποια είναι η πρωτεύουσα;", "cp1253"),
        ("Türkiye'nin en yüksek dağı Ağrı mı?", "cp1254"),  # noqa: RUF001
        ("日本の首都はどこですか", "cp932"),
        (GERMAN.split("\n")[1], "mac-roman"),
    ],
)
def test_another_code_page_is_refused_with_its_line(text, encoding):
    data = f"task,expect\nWhat is the capital of France?,Paris\n{text},1\n".encode(encoding)
    with pytest.raises(ReflexionError, match=rf"a\.csv, line 3: .*{encoding}.*Save it as UTF-8"):
        decoded(data, "a.csv")


@pytest.mark.parametrize("good", [GERMAN, "a\nb\nCafé\n", "a\nb\nМосква\n"])  # noqa: RUF001
def test_one_bad_byte_in_utf8_is_named(good):
    with pytest.raises(ReflexionError, match="line 4: the byte 0xE9 is not UTF-8"):
        decoded(good.encode() + b"Caf\xe9\n")


@pytest.mark.parametrize(
    "data", [b"\x89PNG\r\n\x1a\n\0\0\0", "task".encode("utf-16-le"), "task".encode("utf-16")[:-1]]
)
def test_what_is_not_whole_text_is_refused(data):
    with pytest.raises(ReflexionError, match="Save it as UTF-8"):
        decoded(data)
