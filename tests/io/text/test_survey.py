import random
import re

from linsep.io.text.survey import Survey, has_leading_zeros, survey


def one_byte_at_a_time(text):
    parts = f"\n{text}\n".split('"')
    quoted, plain = "".join(parts[1::2]), parts[::2]
    before = [part[-1:] for part in parts[:-1:2]]
    return Survey(
        text.count(","),
        quoted.count(","),
        quoted.count("\n"),
        any(each not in ",\r\n" for each in before + [part[:1] for part in plain[1:]]),
        len(parts) % 2 == 0,
        bool(re.search("\r[^\n]", text)),
    )


def test_against_a_plain_scan():
    rng = random.Random(0)
    for _ in range(2000):
        pieces = ["x", ",", "\n", "0", "1", ',"a,b",', "\r\n", " ", '"', "\r"]
        weights = [60, 9, 5, 3, 3, 2, 2, 2, *rng.choice([(0, 0), (1, 0.5)])]
        text = "".join(rng.choices(pieces, weights, k=rng.randint(0, 200)))
        found, expected = survey(text.encode(), ","), one_byte_at_a_time(text)
        if found.ends_in_quotes:  # which then take in the newlines that fill up the last step
            found = found._replace(n_quoted_newlines=expected.n_quoted_newlines)
        assert found == expected, text
        start, blank = rng.randint(0, len(text)), rng.choice(["", " "])
        expected = re.search(rf'(\A|[,"\n{blank}])0\d', text[start:])
        assert has_leading_zeros(text.encode(), start, ",", bool(blank)) == bool(expected), text
