"""Cuts people's sentences about videos down to what a few frames could bear out.

ActivityNet's writers had tics ("is seen", "and leads into", "the camera pans"), and told of
clothes, counts and turns of events that no concept covers. A network that learns those invents
them. So a sentence is reworded plainly, and then cut before its first word that is not expected.
"""

import re
from collections.abc import Container

from vtg_tf.grounded.text import claims
from vtg_tf.text.concepts import stem
from vtg_tf.text.endings import BAD_ENDINGS

MAX_WORDS = 14

_MAN = "man|guy|male|gentleman"
_WOMAN = "woman|lady|female"
_PEOPLE = "people|individuals|persons|men|women|guys|ladies|males|females|girls|boys|kids|children"
_ONE = "(?:an?|the|another) (?:man|woman|boy|girl|person)"
_LOOKS = (
    "red|blue|green|yellow|black|white|pink|purple|gr[ae]y|brown|silver|dark|light|striped|colored"
    "|blonde?|bald|young|younger|older|old|elderly|little|small|large|big|huge|long|tall|same|other"
    "|muscular|athletic|shirtless|asian|teenage|second|third|first|different|various|very"
)
_CLOTHES = (
    "t-shirt|shirt|top|shorts|pants|jeans|dress|suit|jacket|coat|hat|cap|sweater|hoodie|uniform"
    "|outfit|leotard|vest|glasses|hair|clothes|clothing|apron|robe|jersey|bikini|costume"
)
_ASIDES = (
    "then|also|now|finally|suddenly|eventually|afterwards?|later|still|slowly|quickly|briefly"
    "|continuously|repeatedly|back and fou?rth|all|both|in the end|after that|in slow motion"
    "|in the background|several times|over and over|once again|again"
)
_REWORDINGS = (
    (r"[^a-z',\- ]", " "),
    (rf"\b(?:{_ASIDES})\b", ""),
    (r"^[ ,]*(?:(?:next|after|first|and|lastly)\b[ ,]*)?", ""),
    (rf" (?:wearing|dressed in|in|with) (?:[a-z-]+ ){{0,4}}?(?:{_CLOTHES})s?\b", ""),
    (rf" in (?:{_LOOKS})(?= (?:is|are|\w+s)\b)", ""),
    (rf"\b(?:{_LOOKS})(?: and (?:{_LOOKS}))? (?=(?!(?:jump|five|and|is|are|in|on|of|to)\b)\w)", ""),
    (rf"\b(?:{_MAN})\b", "man"),
    (rf"\b(?:{_WOMAN})\b", "woman"),
    (r"^(?:we see|there is|there are|there's) ", ""),
    (r"^(?:(?:an?|the) )?(?:group|bunch|couple|number|team) of ", ""),
    (rf"^(?:(?:the|two|three|four|several|some|many|more|a few) )*(?:{_PEOPLE}|they)\b", "people"),
    (r"^(?:he|man)\b", "a man"),
    (r"^(?:she|woman)\b", "a woman"),
    (r"^(?:someone|somebody|person|an individual)\b", "a person"),
    (r"^(?:one|the|another|an) (man|woman|boy|girl|person)\b", r"a \1"),
    (r"\b(is|are) (?:seen|shown) (?=\w+ing\b)", r"\1 "),
    (rf"^({_ONE}) (?:(?:begins|starts|keeps) )?(?=\w+ing\b)", r"\1 is "),
    (r"^people (?:(?:begin|start|keep) )?(?=\w+ing\b)", "people are "),
    (r"\ba (?=[aeio]|u(?!ni|se|k))", "an "),
    (r"\ban (?=[^aeiouh])", "a "),
)
_OPENING = re.compile(
    rf"{_ONE} (?:is \w+ing|(?!is\b|has\b|was\b|as\b)\w+s)\b"
    r"|people (?:are \w+ing|(?!(?:are|in|on|at|of|with|and|to|from|\w+s|\w+ed)\b)\w+)\b"
    r"|(?:an?|the) \w+(?: \w+)? (?:is \w+ing\b|\w+[^s]s(?= (?:an?|the|his|her|down|up|into)\b))"
)
_BREAKS = frozenset(
    {",", "and", "while", "as", "before", "after", "when", "but", "until", "followed", "in", "on"}
    | {"at", "with", "for", "outside", "outdoors", "inside", "indoors", "near", "behind", "by"}
)
_CLAUSE = re.compile(r"(?:,| and| while| as| when| before| after| of)+ ")
_TICS = re.compile(
    r"(?:seen|lead|camera|background|clip|video|screen|begin|start|end|finishe|several|how)s?$"
)
_UNFINISHED = BAD_ENDINGS | {"is", "are", "his", "some", "front", "next", "does", "doing", "using"}
_UNFINISHED |= {"each", "her"}
_WHO = {"person", "people", *claims.PEOPLE}


def reworded(sentence: str) -> str:
    """`sentence` in lower case, with a plain subject and without looks or asides.

    >>> reworded("Then a young lady in a red shirt is seen slowly riding a large elephant.")
    'a woman is riding an elephant'
    """
    text = " ".join(sentence.lower().split())
    for pattern, replacement in _REWORDINGS:
        text = " ".join(re.sub(pattern, replacement, text).split())
    return text


def plainest(sentence: str, expected: Container[str]) -> str | None:
    """The longest `expected_part` of any clause of a `reworded` sentence.

    >>> plainest("a man waves and throws a ball while a dog barks", {"throw", "bal"})
    'a man throws a ball'
    """
    clauses = [sentence]
    subject = re.match(_ONE, sentence)
    for joint in _CLAUSE.finditer(sentence):
        clauses.append(reworded(rest := sentence[joint.end() :]))
        if subject and re.match(r"\w+s (?:an?|the|his|her|down|up|in|into|on|off|around)\b", rest):
            clauses.append(f"{subject[0]} {rest}")
    parts = (expected_part(clause, expected) for clause in clauses)
    return max(filter(None, parts), key=len, default=None)


def expected_part(sentence: str, expected: Container[str]) -> str | None:
    """The longest whole opening of a `reworded` sentence that claims only `expected` stems.

    >>> expected_part("a man throws a ball and leads into a dog barking", {"throw", "bal"})
    'a man throws a ball'
    """
    if not (opening := _OPENING.match(sentence)):
        return None
    words, found, says = sentence.replace(",", " , ").split(), None, 0
    for count, word in enumerate(words[:MAX_WORDS], start=1):
        if word not in claims.PLAIN | _WHO:
            if stem(word) not in expected or _TICS.match(word):
                break
            says += 1
        elif word == "shown" or (word in _WHO - {"his", "her"} and count > 2):
            break  # Concepts cannot tell how many people there are.
        after = words[count] if count < len(words) else ","
        is_whole = after in _BREAKS or (after.endswith("ing") and words[count - 2] in ("a", "the"))
        needs_object = count == len(opening[0].split()) and after != ","
        if says and is_whole and not needs_object and word not in _UNFINISHED:
            found = " ".join(words[:count])
    return found
