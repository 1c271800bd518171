"""torchtune, whose bar is labelled `epoch|step|Loss:`."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="torchtune",
    line=r"^#\|#\|Loss: ",
    rewrites={r"^(#)\|(#)\|": r"epoch \1 | global_step \2 | "},
    examples={
        "1|25|Loss: 1.125:  25%|██▌       | 25/100 [00:50<02:30,  2.00s/it]": {
            "epoch": 1,
            "global_step": 25,
            "Loss": 1.125,
        },
    },
)
