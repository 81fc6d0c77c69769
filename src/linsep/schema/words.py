"""What a word is."""

import functools
import re
import unicodedata

# Chinese and Japanese are written without spaces, so each character counts as a word.
UNSPACED = (
    "\u3005\u3007\u3041-\u3096\u30a1-\u30fa\u30fc\uff66-\uff9d"
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
)
SOUTH_EAST_ASIAN = "\u0e00-\u109f\u1780-\u17ff"  # Thai, Lao, Tibetan, Burmese and Khmer
_RUN_TOGETHER = re.compile(f"[{SOUTH_EAST_ASIAN}]")
_MARKS = range(0x300, 0x2000)


def is_mark(character: str) -> bool:
    """A vowel sign or accent, which Python does not count as a letter."""
    return ord(character) in _MARKS and unicodedata.category(character)[0] == "M"


@functools.cache
def _word_pattern() -> re.Pattern[str]:
    marks = "".join(filter(is_mark, map(chr, _MARKS)))
    letter = rf"[^\W_{UNSPACED}]"
    return re.compile(rf"[{UNSPACED}]|{letter}+(?:[{marks}]+{letter}*)*")


def count_words(text: str) -> float:
    """Roughly, in its start. Thai and the like have about one for every four letters."""
    return len(words_of(text := text[:1000])) + len(_RUN_TOGETHER.findall(text)) // 4


def words_of(text: str) -> list[str]:
    return _word_pattern().findall(unicodedata.normalize("NFC", text).lower())
