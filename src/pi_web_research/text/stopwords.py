"""The words of a question that say nothing about its subject."""

import re
from collections.abc import Sequence

_BY_LANGUAGE = {
    "English": """a about also am an and any are as at be been being but by can could did do does
        for from had has have how i if in into is it its many may me much must my of on or our
        please shall should so some tell than that the their them then there these they this those
        to was we were what when where whether which who whom whose why will with would you your""",
    "French": """à au aux avec ce ces cette combien comment dans de des du elle en est est-ce et il
        la le les ou où par pour pourquoi quand que quel quelle quelles quels qui quoi se sont sur
        un une""",
    "German": """am auf aus bei das dem den der des die ein eine einem einen einer es für gibt hat
        ich im in ist kann man mit oder sich sind und viele von wann war warum was welche welchem
        welchen welcher welches wer werden wie wird wo wurde wurden zu zum zur""",
    "Italian": """a al che chi come con cosa da dei del della di dove e è gli i il in la le lo nel
        nella per perché qual quale quali quando quanti quanto si sono un una""",
    "Portuguese": """a à ao aos as com como da das de do dos e é em eu foi foram na nas no nos o
        onde os ou para pela pelo por posso quais qual quando quantas quanto quantos que quem são se
        ser um uma""",
    "Russian": """а был была были было в где для и из к как какая какие каким каких какое какой
        каком когда кто ли на о от по почему с сколько у чем что это""",
    "Spanish": """a al cómo con cuál cuáles cuándo cuántas cuánto cuántos de del dónde el en es fue
        la las lo los o para por que qué quién se son su un una y""",
}
# Everyday English words that a question uses and its answer seldom repeats: "How do I get…", "What
# happens unless…". They are not dropped, because some are the subject, as in "git add --all".
VAGUE_WORDS = """
    after again all allow already always another anything back bad become before best better between
    big both bring come done else enough even ever every exactly far few find first get give go good
    happen help here instead itself just keep know let like long look make mean more most need never
    no not now often once one only other otherwise out over own put really right same say see since
    still such take tall thing through told too try under unless until up use very want way well
    while without work
"""
_STOPWORDS = [frozenset(words.split()) for words in _BY_LANGUAGE.values()]
# Chinese and Japanese have no spaces, so their function words are cut out of a clause.
_UNSPACED = re.compile(
    "[为為]?[什甚][么麼]|如何|怎[么麼样樣]|哪[个個些里裡]?|多少|是否|[吗嗎呢]|(?<!目)的(?![确確])"
    "|(?<![ぁ-ゖ])(?:[のをはがにでとへ]|する|され)[ぁ-ゖ]*+(?:何[ぁ-ゖ]++)?"
)


def without_particles(text: str) -> str:
    """The text with spaces for the function words of Chinese and Japanese."""
    return _UNSPACED.sub(" ", text)


def stopwords_of(words: Sequence[str]) -> frozenset[str]:
    """The list that fits these case-folded words best: "die" and "war" matter in English."""
    return max(_STOPWORDS, key=lambda stopwords: sum(word in stopwords for word in words))
