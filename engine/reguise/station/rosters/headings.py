"""Which of a roster's headings stands for which field."""

import re
from functools import lru_cache

from reguise.station.inputs import unaccented

FIELDS = {
    "name": "Name",
    "first": "First name",
    "last": "Last name",
    "number": "Number",
    "until": "Last day",
    "suspended": "Suspended",
    "status": "Status",
    "consent": "Consent",
    "face": "Photos",
    "voice": "Recordings",
}
"""Each field, and its title."""
NAME_FIELDS = ("name", "first", "last")

_WHO = "(member(s|ship)?|students?|employees?|staff|person(al|nel)?|user|customer|client|mitglieds?)"
_NUMBER = "(n[or]?|num(ber|mer|ero)?|id(number|no)?|ref(erence)?|code|#)"
_WHAT = "(member(ship)?|subscription|access|card|pass|contract)?"
_SPELLINGS = {
    "name": (
        f"({_WHO}|full|display)?(full)?names?|nom(bre|e)?complet[oe]?|姓名|氏名|имя|фио|الاسم|नाम|hoten",
        f"{_WHO}|nombre|nome?|naam|navn|namn",
    ),
    "first": (f"{_WHO}?((first|given|fore|christian|f)names?|first)|vorname|prenom|voornaam|primeironome",),
    "last": (f"{_WHO}?((last|family|sur|l)names?|last)|(nach|familien)name|nomdefamille|apellidos?|sobrenome|cognome",),
    "number": (
        f"{_WHO}{_NUMBER}|(n[o]?|num(ero)?)(de?)?(socio|membre|adherent|membro)|matricul[ae]|学号|工号|会员号",
        f"(badge|card|roll|reg(istration)?|emp|payroll){_NUMBER}?|id(number|no)?",
        _NUMBER,
    ),
    "until": (
        f"{_WHAT}((dateof)?(exp(ir(y|es?|ation))?|end(s|ing)?)(date|on|at)?|lastday|(valid|good|active|paid)?(up)?"
        "(until|till?|thru|through)|(valid|paid)(up)?to)|gultigbis|ablauf(datum)?|(fechade)?(vencimiento|caducidad)"
        "|valid[oa](hasta|ate)|validade|dated(expiration|efin)|valablejusquau|有效期至?|到期日",
        f"{_WHAT}(renew(al|s)?(due)?|leaving|termination)(date|on)?",
    ),
    "suspended": ("(is)?(suspended|blocked|banned|barred|disabled|inactive|lapsed|expired)|gesperrt|suspend(u|ido)",),
    "status": (f"({_WHO}|account)?status|(is)?(active|current|enabled)|estado|statut|aktiv|actif|activo",),
    "consent": ("(biometrics?|face)?consent(ed)?|agreed|biometrics",),
    "face": ("(faces?|photo(graph)?s?|pictures?|images?|portrait|headshot|fotos?)(file(name)?|path|folder)?",),
    "voice": ("(voices?|recordings?|audio)(file(name)?|path|folder)?",),
}
"""Patterns for a heading without its spaces and punctuation, the surest first."""
_NO_LAST_DAY = re.compile(
    r"birth|born|^dob$|^gebur|naissance|nac?s?cim|join|start|since|from|creat|updat|modif|regist|enrol|hire|consent|sign"
    r"|seen|visit|login|eintritt|beginn|debut|inicio|alta"
)


@lru_cache(maxsize=4096)
def field_of(heading: str) -> tuple[str, int] | None:
    """The field that a heading seems to name, and a rank: 0 for the field's own name, and more for a weaker guess."""
    if (plain := _plain(heading)) in FIELDS:
        return plain, 0
    return next(
        (
            (field, rank)
            for field, patterns in _SPELLINGS.items()
            for rank, pattern in enumerate(patterns, 1)
            if re.fullmatch(pattern, plain)
        ),
        None,
    )


def may_be_last_day(heading: str) -> bool:
    """False for the dates that a roster usually has besides, such as of birth or of joining."""
    return not _NO_LAST_DAY.search(_plain(heading))


def _plain(heading: str) -> str:
    """Without a remark in brackets, as in "Expires (dd/mm/yyyy)"."""
    return re.sub(r"(?<=.)[(\[].*|[\s.,:;*?'/°_-]", "", unaccented(heading))
