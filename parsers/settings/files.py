"""The settings in a file that a job saved beside its log."""

import posixpath

from runwatch.core.encoding import decoded_lines, encoding_of
from runwatch.core.settings import TRAINER_STATE, SettingsFile
from runwatch.parsers.settings.trees import BrokenSettingsError, flat, json_tree, yaml_tree

# The rest of a Trainer's state is what came of the training.
_TRAINER_SETTINGS = (
    *("max_steps", "num_train_epochs", "train_batch_size"),
    *("logging_steps", "eval_steps", "save_steps", "trial_params"),
)


def settings_of(file: SettingsFile) -> dict[str, str]:
    """Raises `BrokenSettingsError`."""
    if file.problem:
        raise BrokenSettingsError(file.problem)
    text = decoded_lines(file.content, encoding_of(file.content)).lstrip("\ufeff")
    if not text.strip():
        return {}
    name = posixpath.basename(file.name)
    tree = json_tree(text) if name.endswith(".json") else yaml_tree(text)
    if name == "overrides.yaml" and isinstance(tree, list):
        pairs = (str(each).lstrip("+").partition("=") for each in tree)
        tree = {key: value for key, sign, value in pairs if sign and not key.startswith("~")}
    elif isinstance(tree, dict) and name == TRAINER_STATE:
        tree = {key: tree[key] for key in _TRAINER_SETTINGS if tree.get(key) is not None}
    elif isinstance(tree, dict) and "transformers_version" in tree:
        tree = {"model": tree}
    return flat(tree)
