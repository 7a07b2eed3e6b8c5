import pytest

from tolka.errors import InputError
from tolka.languages.detection import Detector, learn_profile

FILES = {
    "de": "wmt20-de-hsb/dev.de",
    "hsb": "wmt20-de-hsb/dev.hsb",
    "dsb": "wmt22-dsb-hsb/dev.dsb",
    "fi": "giella-fi-sme/dev.fi",
    "se": "giella-fi-sme/dev.sme",
    "smn": "giella-fi-smn/dev.smn",
}


def test_close_relatives_are_told_apart_from_300_sentences(shared_lines):
    lines = {code: shared_lines(name) for code, name in FILES.items()}
    detector = Detector({code: learn_profile(each[:300]) for code, each in lines.items()})
    for code, each in lines.items():
        assert sum(detector.rank(line, FILES)[0][0] == code for line in each[300:400]) >= 95


def test_a_language_with_no_profile_is_never_guessed_at():
    detector = Detector({"de": learn_profile(["das"])})
    assert detector.rank("das", ["hsb"]) == [("hsb", 1.0)]
    with pytest.raises(InputError, match=r"text in hsb.*Name the source"):
        detector.rank("das", ["de", "hsb"])
