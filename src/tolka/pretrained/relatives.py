"""For a language that a pretrained model lacks, the nearest one that it has."""

import tomllib
from collections.abc import Iterable, Mapping
from importlib.resources import files

from tolka.errors import InputError
from tolka.languages.codes import canonical
from tolka.subwords.vocabulary import Vocabulary


def relatives(
    vocabulary: Vocabulary, languages: Iterable[str], like: Mapping[str, str]
) -> dict[str, str]:
    """The user's choice, or the same language in another script, or one of its group."""
    known = {code for code, label in vocabulary.framing.labels.items() if label}
    chosen = {canonical(new): canonical(old) for new, old in like.items()}
    for new, old in chosen.items():
        if old not in known:
            raise InputError(
                f"`like` starts {new} from {old}, but the pretrained model has no label for {old}. "
                + (f"Choose from {', '.join(sorted(known))}." if known else "Leave `like` out.")
            )
    groups = tomllib.loads((files(__package__) / "relatives.toml").read_text(encoding="utf-8"))
    found = {}
    for code in set(languages) - known:
        language = code.partition("-")[0]
        kin = [
            other
            for group in groups.values()
            if language in group["members"]
            for other in group["like"]
        ]
        scripts = sorted(other for other in known if other.partition("-")[0] == language)
        candidates = [chosen.get(code), *scripts, *kin]
        if nearest := next((other for other in candidates if other in known), None):
            found[code] = nearest
    return found
