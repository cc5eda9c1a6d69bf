"""Penn Treebank and STTS tags as universal ones. The two sets share only NN, which is a noun in both."""

UNIVERSAL = frozenset("ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split())  # noqa: SIM905

_MEMBERS = {
    "ADJ": "JJ JJR JJS AFX ADJA ADJD",
    "ADP": "IN APPR APPRART APPO APZR",
    "ADV": "RB RBR RBS WRB",
    "AUX": "MD AUXG VAFIN VAIMP VAINF VAPP VMFIN VMINF VMPP",
    "CCONJ": "CC KON KOKOM CONJ",
    "DET": "DT PDT WDT ART",
    "INTJ": "UH ITJ",
    "NOUN": "NN NNS",
    "NUM": "CD CARD",
    "PART": "POS RP TO PTKA PTKANT PTKNEG PTKVZ PTKZU PRT",
    "PRON": "EX PRP PRP$ WP WP$ PDAT PDS PIAT PIDAT PIS PPER PPOSAT PPOSS PRELAT PRELS PRF PWAT PWAV PWS PAV PROAV",
    "PROPN": "NNP NNPS NE NNE",
    "PUNCT": ". , : `` '' \" ( ) -LRB- -RRB- -LSB- -RSB- -LCB- -RCB- HYPH NFP $. $, $( $[ $-LRB- $*LRB*",
    "SCONJ": "KOUI KOUS",
    "SYM": "$ #",
    "VERB": "VB VBD VBG VBN VBP VBZ VVFIN VVIMP VVINF VVIZU VVPP",
    "X": "FW LS ADD GW XX FM TRUNC XY SPACE",
}
_MAP = {tag: tag for tag in UNIVERSAL} | {tag: upos for upos, tags in _MEMBERS.items() for tag in tags.split()}


def universal(tag: str) -> str | None:
    """Return the universal tag, or None for a tag of an unknown set. TIGER's suffixes (NN-SB) are ignored."""
    return _MAP.get(tag) or _MAP.get(tag.split("-")[0])
