"""What a log states about its run: its settings, and the names of other facts."""

import re

# Names of facts that are no settings; no key of a log can equal them.
GPU_MENTION = "\0gpu"
CAPACITY_BYTES = "\0capacity"
DECIMAL_MEMORY = "\0decimal"
HAS_SAMPLES = "\0samples"
TRACKED_NAME = "\0name"
# Goes before the full name of a setting that was read from a whole structure.
DUMPED = "\0dumped "
OTHER_FACTS = (GPU_MENTION, CAPACITY_BYTES, DECIMAL_MEMORY, HAS_SAMPLES, TRACKED_NAME)

# Only a name with a dot in it may have to give back what it took, to the dots before its value.
_NAME = r"[A-Za-z_](?:\w{0,60}+(?!\.)|(?=\w*+\.)[\w.]{0,60})"
# To start on the character before a name, and look ahead for a sign, passes over prose fastest.
_BEFORE_NAME = r"""[^0-9A-Za-z_./-](?=[-'"A-Za-z_][-\w]*+['"]? *+[:=.]|--)(?<!\w)"""
_VALUE = r"""(?:'([^']{0,200})'|"([^"]{0,200})"|([^\s,;'"(){}\[\]|]{1,200}))"""
_SETTING = re.compile(
    rf"""{_BEFORE_NAME}(?:--([A-Za-z][\w.-]{{0,60}})(?:=|'?,? '?)(?!-[-a-z])"""
    rf"""|['"]?({_NAME})['"]? *+(?::(?! \w+=)|=|\.{{3,}}+) *+){_VALUE}(?![\w(]|:)"""
)
_BOXED_SETTING = re.compile(r"\| ([A-Za-z][\w ]{0,60}?) *+\| ([^|]{1,200}?) *+\|\s*$")
_PLAN_IN_WORDS = re.compile(
    r"(?i)\b(?:(?:train(?:ing)?|run(?:ning)?)\b[\w. ]{0,30} for (?:a total of |up to )?|max: "
    r"|to a maximum of |(?:phase|stage) \d.{0,40}\()"
    r"(\d[\d,]{0,12}) (?:time ?)?(epoch|step|iteration|round|episode)s?\b"
    r"(?! (?:per|each|more|with no|without))"
)
_SWITCHED_OFF = re.compile(r"""\{['"]enabled['"]: [Ff]alse""")
_LEVELS = ("DEBUG", "INFO", "WARNING", "ERROR", "wandb", "Warning", "UserWarning")


def settings_in(text: str) -> list[tuple[str, str]]:
    """The `name: value` pairs of a configuration dump or a command line, as text."""
    if "enabled" in text and _SWITCHED_OFF.search(text):
        return []
    if text.startswith("|") and (boxed := _BOXED_SETTING.match(text)):
        return [(boxed[1], boxed[2])]
    settings = []
    if _may_plan(text.lower()) and (planned := _PLAN_IN_WORDS.search(text)):
        settings.append((f"num_{planned[2].lower()}s", planned[1].replace(",", "")))
    if ":" in text or "=" in text or "..." in text or "--" in text:
        for flag, name, quoted, double_quoted, bare in _SETTING.findall(" " + text):
            if name not in _LEVELS:
                settings.append((flag or name, quoted or double_quoted or bare))
    return settings


def _may_plan(lowered: str) -> bool:
    if " for " in lowered or "max: " in lowered or "maximum of " in lowered:
        return True
    return ("phase " in lowered or "stage " in lowered) and " (" in lowered
