"""nnU-Net, whose Dice is the validation's. Of several classes, no one stands for the whole."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="nnunet",
    line=r"(?:Pseudo dice|global foreground Dice:) \[",
    rewrites={
        r"(?:Pseudo|Average global foreground) [dD]ice:? \[(?:np\.float\d+\()?(#)\)?\]": (
            r"val pseudo dice: \1"
        ),
    },
    first_epoch=0,
    examples={"2026-02-01 10:00:00.5: Pseudo dice [np.float32(0.75)]": {"val pseudo dice": 0.75}},
)
