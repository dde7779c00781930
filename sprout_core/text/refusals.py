"""Tell a refusal from an answer, in English, with no model and in linear time.

Every repeat in these patterns is bounded, and whitespace is collapsed before they run.
"""

import re

_CONTRACTIONS = {
    "cannot": "can not",
    "can't": "can not",
    "cant": "can not",
    "won't": "will not",
    "dont": "do not",
    "doesnt": "does not",
    "dunno": "do not know",
    "idk": "i do not know",
    "i'm": "i am",
    "i've": "i have",
    "i'd": "i would",
    "we're": "we are",
    "it's": "it is",
    "that's": "that is",
    "there's": "there is",
}
_WORD = re.compile(r"[a-z']+")

_ADVERB = r"(?:(?:really|honestly|simply|just|actually|still|currently|\w{3,12}ly) )?"
_SOURCE = (
    r"(?:(?:the|these|those|this|your|my|our) )?(?:(?:given|provided|available|retrieved) )?"
    r"(?:documents?|docs|sources?|passages?|texts?|context|handbook|files?|articles?"
    r"|excerpts?|materials?|information|question|problem)"
    r"(?: (?:given|provided|available|above|i have|you provided))?"
)
_KNOWLEDGE = r"(?:\w{1,20} ){0,3}(?:information|info|answers?|details?|data|evidence|mention)"
_FIND_OUT = r"(?:tell|say|answer|determine|know|find|confirm|verify|decide|recall|remember|comment)"
_REFUSALS = (
    rf"(?:(?:i|we) )?{_ADVERB}(?:do|did|would) not {_ADVERB}(?:know|recall|remember)",
    rf"(?:(?:i|we|one) )?{_ADVERB}(?:(?:can|could|will) not|would rather not|prefer not to"
    rf"|(?:am |are |was )?(?:unable|not able) to|(?:must )?(?:decline|refuse) to) {_ADVERB}"
    rf"(?:{_FIND_OUT}|help (?:you )?with|assist|be (?:sure|certain)|work (?:it|this|that) out"
    rf"|(?:give|provide|offer) {_KNOWLEDGE})",
    rf"(?:(?:i am|we are) )?{_ADVERB}(?:not {_ADVERB}(?:quite )?(?:sure|certain)|unsure)",
    r"(?:i am|we are) uncertain",
    r"(?:i|we) (?:have|have got) no (?:comment|idea|clue|opinion|way (?:of knowing|to \w{3,9}))",
    r"no (?:comment|idea|clue|answer(?: found| available)?)$",
    rf"(?:i|we) (?:do not have|did not find|do not see|have no|found no|lack) {_KNOWLEDGE}",
    r"(?:i|we) (?:found nothing|do not have (?:a clue|any idea)|(?:abstain|decline|pass)$)",
    rf"{_SOURCE} (?:do|does|did) not {_ADVERB}(?:say|mention|specify|state|tell|answer|address"
    r"|cover|discuss|explain|indicate|provide|give|contain|include)",
    rf"{_SOURCE} (?:(?:is|are) (?:silent|insufficient|not (?:enough|sufficient))|says? nothing"
    rf"|(?:contains?|gives?|provides?|has|have|makes?) no {_KNOWLEDGE})",
    r"(?:it|they) (?:do|does) not (?:say|specify)$",
    rf"(?:nothing in|none of) {_SOURCE} (?:says?|mentions?|answers?|specif(?:y|ies)|states?)",
    r"(?:there is )?(?:no|not enough|insufficient|too little) (?:\w{1,12} )?"
    r"(?:information|context|mention)(?:$| (?:is|was|to|on|about|of|in|available|given|provided))",
    r"(?:there is no way|(?:it is )?(?:impossible|not possible|hard)) to "
    r"(?:tell|say|know|answer|determine)(?:$| (?:from|based|with|without|given|this|that|the))",
    r"(?:(?:it|this|that|the answer|(?:this|that|the) (?:question|information)) )?"
    r"(?:can not be (?:determined|answered|found|known)"
    r"|(?:is )?not (?:stated|specified|mentioned))",
    r"(?:(?:it|this|that|the answer) is )?(?:unknown|unclear|unanswerable|n/a)$",
    rf"(?:it|this|that|the answer) is (?:not|unclear|not clear) (?:in|from) {_SOURCE}",
)
_OPENER = (
    r"(?:(?:sorry|unfortunately|well|honestly|and|i am afraid(?: that)?|i am sorry(?: that)?"
    rf"|(?:based on|from|according to) {_SOURCE}) ){{0,3}}"
)
_REFUSAL = re.compile(rf"{_OPENER}(?:{'|'.join(_REFUSALS)})\b")
_COURTESY = re.compile(
    r"(?:(?:(?:i am|we are) )?(?:very )?(?:sorry|afraid)|i apologi[sz]e|(?:my )?apologies"
    r"|unfortunately|sadly|well|hmm{0,5}|um|honestly|to be honest|(?:good|great) question"
    rf"|thanks|thank you|(?:based on|from|according to|given) {_SOURCE})$"
    r"|as an? (?:ai|language model)\b"
    r"|(?:please|try|(?:maybe |perhaps )?you (?:could|should|may|might|can)(?: want to)?"
    r"|i (?:suggest|recommend)) (?:ask|contact|check|consult|rephras|provid|try|look)"
    r"|(?:ask|contact|consult) |let me know\b|(?:could|can) you\b|i (?:will )?have to look"
)
_BREAK = re.compile(
    r"([.!?…](?= |$)|[;:—]| [-–] |,(?!\d)"
    r"|\b(?:but|however|though|although|therefore|thus|hence|so|because)\b)"
)
_CONCLUDING = frozenset({"therefore", "thus", "hence", "so"})
_LIST_ITEM = re.compile(r"(?!(?:maybe|perhaps|probably|possibly|about)\b)[^\d]{1,60}$")
_STATEMENT = re.compile(r"\b(?:i|it|is|are|was|were|has|have|will|can)\b")


def declines(text: str) -> bool:
    """Whether the text gives no answer.

    It declines if it is empty, holds only refusals and courtesies, or ends by concluding with a
    refusal ("..., so I cannot tell"). A refusal beside an answer is an answer.

    >>> declines("Sorry, the documents don't say."), declines("I don't know why, but it is 4")
    (True, False)
    """
    plain = _spell_out(text)
    if not plain.strip(" .?!…-–—"):
        return True
    refused = answered = concluding = in_topic = False
    joint = ""
    for position, piece in enumerate(_BREAK.split(plain)):
        if position % 2:
            joint = piece
            concluding = concluding or piece in _CONCLUDING
            continue
        clause = piece.strip(" \"'“”()*_")
        if not clause or (_COURTESY.match(clause) and not _REFUSAL.match(clause)):
            continue
        if refusal := _REFUSAL.match(clause):
            # "It is 4, so I am not sure why you ask" withdraws nothing.
            withdraws = concluding and not clause[refusal.end() :].startswith((" why", " how "))
            refused, answered = True, answered and not withdraws
            in_topic = len(clause[refusal.end() :].split()) > 1
        elif not (refused and joint == "because") and not (in_topic and _lists_on(joint, clause)):
            answered, in_topic = True, False
        concluding = False
    return refused and not answered


def _lists_on(joint: str, clause: str) -> bool:
    """Whether a clause only goes on naming what is unknown: "... of apples, pears or plums"."""
    return joint == "," and bool(_LIST_ITEM.match(clause)) and not _STATEMENT.search(clause)


def _spell_out(text: str) -> str:
    def expand(word: re.Match[str]) -> str:
        return _CONTRACTIONS.get(word[0]) or word[0].replace("n't", " not")

    lines = text.casefold().replace("’", "'").replace("ʼ", "'").strip().replace("\n", " ; ")
    return _WORD.sub(expand, " ".join(lines.split()))
