"""Mends UTF-8 that was once read as Windows-1252 or Latin-1, such as `SÃ¡megiella`.

That a text decodes is no proof: the bytes of Sámi `ášš` are a letter of Ogham, and those of Skolt
`Ä´` are Ĵ. So a text must also hold a sequence that no orthography would produce.
"""

from tolka.languages.rules import Step, compiled, escape

WINDOWS_1252 = {
    chr(byte): char
    for byte in range(0x80, 0xA0)
    if (char := bytes([byte]).decode("cp1252", "ignore"))
}
"""What Windows shows for the bytes that Latin-1 takes for control characters."""

_TO_LATIN_1 = str.maketrans({char: control for control, char in WINDOWS_1252.items()})
_TAIL = rf"[\x80-\xbf{escape(''.join(WINDOWS_1252.values()))}]"
# Tails that never follow a letter in good text, unlike quotation marks, dashes and letters.
_ODD_TAIL = r"[\x81\x8d\x8f\x90\x9d¡¢£¤¥¦§¨©ª¬¯±¶¸º¼½¾¿€ƒˆ‰˜]"

SIGNS = "|".join(
    [
        rf"[Â-Ë]{_ODD_TAIL}",
        rf"[a-z][Â-Í]{_TAIL}",  # a capital inside a word
        r"[ÃÄÅ][\x80-\x9f‚„†‡‹›™][a-z]",
        rf"Ã{_TAIL}[a-zÂÃâ]",
        r"Ã[\x82\x84\x86\x95\x9c‚„†•œ][A-Z]",
        r"(?:^|[ -@])Â[«»°\xa0]",
        r"(?:^| )Ã\xa0",
        rf"â[€\x80]{_TAIL}|â‚¬|ï»¿|ðŸ{_TAIL}",
        rf"[Î-Û]{_TAIL}[Î-Û]{_TAIL}",  # Greek, Cyrillic, Hebrew, Arabic
        rf"[à-í]{_TAIL}{{2}}[à-í]{_TAIL}{{2}}",  # syllabics and the scripts of Asia
    ]
)


def mending(letters: str) -> Step:
    """The step for a language, whose own letters are known by their mojibake alone."""
    own = {c.encode().decode("latin-1") for c in letters + letters.upper() if "ÿ" < c < "\u0800"}
    own |= {text.translate(str.maketrans(WINDOWS_1252)) for text in own}
    # Ä’ and Ä´ begin words of Livonian and Skolt.
    forms = "|".join(escape(text) for text in sorted(own) if text[1] not in "’´")
    signs = f"{SIGNS}|(?:{forms})[a-z]" if forms else SIGNS

    def plausible(word: str) -> bool:
        return all(c.isascii() or c.islower() or c.lower() in letters for c in word)

    def mend(text: str) -> str:
        """In a text that decodes throughout, one sign is enough to condemn every odd word."""
        while compiled(signs).search(text):
            throughout = _decoded(text) is not None
            mended = " ".join(
                _decoded(word) or word
                if compiled(signs).search(word) or (throughout and not plausible(word))
                else word
                for word in text.split(" ")
            )
            if mended == text:
                break
            text = mended  # It may have been misread more than once.
        return text

    return Step("mojibake", signs, (mend,), hint=f"[Â-ð]{_TAIL}")


def _decoded(text: str) -> str | None:
    try:
        return text.translate(_TO_LATIN_1).encode("latin-1").decode()
    except UnicodeError:
        return None
