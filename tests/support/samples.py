"""The logs in `sample_logs`, and every other example that the tests have."""

from importlib.resources import files

from runwatch.parsers.formats import all_formats
from support.styles import STYLES

SAMPLES = {
    path.name: path.read_bytes()
    for path in sorted(files("runwatch.sample_logs").iterdir(), key=str)
    if path.is_file() and not path.name.endswith(".py")
}
EXAMPLES = (
    SAMPLES
    | {name: style.text().encode() for name, style in STYLES.items()}
    | {each.name: "\n".join([*each.examples] * 30).encode() + b"\n" for each in all_formats()}
    | {"wide": SAMPLES["plain.log"].decode().replace("\n", "\r\n").encode("utf-16")}
)
