import pytest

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
    detector = Detector({code: learn_profile(each[:300]) for code, each in lines.items()}, {})
    for code, each in lines.items():
        assert sum(detector.rank(line, FILES)[0][0] == code for line in each[300:400]) >= 95


def test_without_profiles_only_a_special_letter_decides():
    detector = Detector({"de": learn_profile(["das"])}, {"de": "adsß", "hsb": "adsłó"})
    assert detector.rank("das 12", ["de", "hsb"]) == [("de", 0.5), ("hsb", 0.5)]
    assert detector.rank("SO\u0301Ł", ["de", "hsb"])[0] == ("hsb", pytest.approx(1, abs=0.01))
