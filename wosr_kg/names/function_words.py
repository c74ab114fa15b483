"""The small words of each language that shape a sentence: they join, deny or merely fill."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import chain

from wosr_kg.iterables import grouped
from wosr_kg.names.words import unaccented


class Role:
    """Plain numbers, since an enumeration is slow to compare. Their order is used."""

    CONTENT = 0
    FILLER = 1  # passed over, so that "loss of hearing" is "hearing loss"
    LETTER = 2  # a filler, unless it follows a content word as in "vitamin A"
    VERB = 3  # passed over too, but what follows it is a new statement
    AND = 4
    OR = 5
    COMMA = 6
    NOT = 7  # denies what follows
    ABSENT = 8  # denies what went before
    BREAK = 9  # ends a clause


JOINING = frozenset({Role.AND, Role.OR, Role.COMMA})

_WORDS = {
    "en": {
        Role.LETTER: "a",
        Role.FILLER: "an the of in into on at to for from by s any his her its their both very",
        Role.VERB: "is are was were be been being has have had",
        Role.AND: "and & plus",
        Role.OR: "or nor /",
        Role.NOT: "no not non never neither without none cannot 't ’t denies denied deny except excluding "
        "absence lack lacks lacking",
        Role.ABSENT: "absent excluded negative free ruled rather instead",
        Role.BREAK: "but however although though whereas while yet which who that because apart aside",
    },
    "de": {
        Role.FILLER: "der die das des dem den ein eine einer eines einem einen "
        "von vom im in am an auf für zu zur zum",
        Role.VERB: "ist sind war waren hat haben hatte wird werden wurde",
        Role.AND: "und sowie &",
        Role.OR: "oder noch bzw /",
        Role.NOT: "kein keine keinen keinem keiner keines nicht ohne weder nie außer",
        Role.ABSENT: "ausgeschlossen fehlt fehlen",
        Role.BREAK: "aber sondern jedoch doch obwohl während weil dass",
    },
    "fr": {
        Role.FILLER: "le la les l un une des de du d à au aux en dans pour",
        Role.VERB: "est sont était ont avait",
        Role.AND: "et &",
        Role.OR: "ou ni /",
        Role.NOT: "pas sans aucun aucune non jamais sauf",
        Role.ABSENT: "absent absente absents absentes exclu exclue",
        Role.BREAK: "mais cependant pourtant qui que",
    },
    "es": {
        Role.FILLER: "el la los las un una unos unas de del a al en para por",
        Role.VERB: "es son era está están tiene tienen",
        Role.AND: "y e &",
        Role.OR: "o u ni /",
        Role.NOT: "no sin ningún ninguna nunca niega excepto",
        Role.ABSENT: "ausente ausentes descartado descartada",
        Role.BREAK: "pero aunque sino que",
    },
    "it": {
        Role.FILLER: "il lo la i gli le l un uno una di del della dei delle a al alla in nel nella per da",
        Role.VERB: "sono era ha hanno",
        Role.AND: "e ed &",
        Role.OR: "o oppure né /",
        Role.NOT: "non senza nessun nessuna nessuno mai tranne",
        Role.ABSENT: "assente assenti escluso esclusa",
        Role.BREAK: "ma però tuttavia che",
    },
    "pt": {
        Role.FILLER: "o a os as um uma de do da dos das em no na nos nas para por ao",
        Role.VERB: "são era está tem",
        Role.AND: "e &",
        Role.OR: "ou nem /",
        Role.NOT: "não sem nenhum nenhuma nunca nega exceto",
        Role.ABSENT: "ausente ausentes excluído excluída",
        Role.BREAK: "mas porém embora que",
    },
    "nl": {
        Role.FILLER: "de het een van in op aan voor te",
        Role.VERB: "is zijn was waren heeft hebben",
        Role.AND: "en &",
        Role.OR: "of noch /",
        Role.NOT: "geen niet zonder nooit behalve",
        Role.ABSENT: "afwezig uitgesloten",
        Role.BREAK: "maar echter hoewel terwijl",
    },
}
# Of these languages, only what it takes to see a negation and where it ends.
_FEW_ROLES = Role.AND, Role.OR, Role.NOT, Role.ABSENT, Role.BREAK
_FEW_WORDS = {
    "ca": ("i", "o ni", "no sense cap mai excepte", "absent absents descartat descartada", "però sinó"),
    "cs": ("a", "nebo ani", "ne bez není nejsou nemá žádný žádná žádné nikdy", "chybí", "ale však"),
    "da": ("og", "eller", "ikke ingen intet uden hverken aldrig undtagen", "udelukket", "men"),
    "el": ("και", "ή ούτε", "δεν όχι χωρίς κανένα καμία ποτέ", "απουσιάζει", "αλλά όμως"),
    "fi": ("ja sekä", "tai eikä", "ei eivät ilman paitsi", "puuttuu poissuljettu", "mutta vaan"),
    "hu": ("és", "vagy sem", "nem nincs nincsenek soha", "nélkül nélküli kizárva", "de azonban hanem"),
    "id": ("dan", "atau maupun", "tidak tanpa bukan belum kecuali", "disingkirkan", "tetapi tapi namun"),
    "no": ("og", "eller", "ikke ikkje ingen intet uten utan verken aldri unntatt", "utelukket", "men"),
    "pl": ("i oraz", "lub albo ani", "nie bez brak żaden żadnych nigdy", "nieobecny nieobecne", "ale lecz"),
    "ro": ("și", "sau nici", "nu fără niciun nicio niciodată", "absent absentă absente", "dar însă"),
    "ru": ("и", "или ни", "не нет без никогда отрицает кроме", "отсутствует отсутствуют", "но однако а"),
    "sv": ("och samt", "eller", "inte ingen inget inga ej utan varken aldrig utom", "saknas", "men"),
    "tr": ("ve", "veya", "hiçbir", "yok yoktur değil olmadan olmayan hariç", "ama fakat ancak"),
    "uk": ("і та й", "або чи ні", "не немає без ніколи заперечує крім", "відсутній відсутня", "але проте"),
    "zh": ("和 及 与 與", "或", "无 無 没 沒 不 未 否", "", "但 而"),
}
_FEW_WORDS["nb"] = _FEW_WORDS["nn"] = _FEW_WORDS["no"]
_WORDS |= {language: dict(zip(_FEW_ROLES, words, strict=True)) for language, words in _FEW_WORDS.items()}
_PUNCTUATION = {Role.COMMA: ", 、", Role.BREAK: ". ; : ! ? ( ) [ ] 。"}


def count_by_language(tokens: Iterable[str]) -> Counter[str]:
    """How many different function words of each language are among them."""
    languages = _languages_by_word()
    return Counter(chain.from_iterable(map(languages.__getitem__, languages.keys() & tokens)))


@cache
def _languages_by_word() -> dict[str, list[str]]:
    listed = ((word, language) for language, own in _WORDS.items() for word in " ".join(own.values()).split())
    return grouped(
        (form, language) for word, language in listed if word.isalpha() for form in (word, word.title())
    )


@cache
def roles(language: str) -> dict[str, int]:
    """By the word without its accents. A language that is not listed has only its punctuation."""
    listed = (*_PUNCTUATION.items(), *_WORDS.get(language, {}).items())
    return {unaccented(word): role for role, words in listed for word in words.split()}
