"""Lightning's progress bar. `v_num` is the number of the log folder, and no metric."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="lightning",
    line=r"^Epoch #(?:/#)?(?:: {1,3}(?:: +)?#%\|| +━).*v_num|^Metric \S+ improved.* New best score"
    r"|^Epoch #, global step #: ",
    rewrites={
        r"('[^']+') reached (#) \(best #\),": r"| \1: \2 | the best is",
        r"^Metric (\S+) improved.* New best score": r"New best \1",
        r"v_num(?:=|: )[^,\] ]*": "",
        r"^Epoch (#)/(#) +(?=━)": r"Epoch \1 | last_epoch \2 ",
    },
    first_epoch=0,
    examples={
        "Epoch 2:  50%|█████     | 40/80 [00:04<00:04, 10.00it/s, v_num=0, train_loss=0.250]": {
            "Epoch": 2,
            "bar": 40,
            "train_loss": 0.25,
        },
        "Epoch 4/9  ━━━━━━━━━━ 80/80 0:00:04 • 0:00:00 20.00it/s v_num: 0 train_loss: 0.125": {
            "Epoch": 4,
            "last_epoch": 9,
            "train_loss": 0.125,
        },
    },
)
