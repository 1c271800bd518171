"""Ultralytics YOLO. Its G is GiB from version 8.3.76 on."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="ultralytics",
    line=r"^ +#/# +#G +(?:#|nan) |^ +Class +Images +(?:Instances|Labels) "
    r"|^ +Epoch +gpu_mem +box |^ +all +# +# +# +# +# +#$|^YOLOv|^Ultralytics ",
    keys=("train/box_loss", "train/cls_loss", "lr/pg0"),
    rewrites={
        # results.txt has no header. Its twelfth column is an F1 or a mAP, by the version.
        r"^ +(#/#) +(#G) +(#) +(#) +(#) +(#) +# +# +(#) +(#) +(#) +# +# +# +#$": (
            r"Epoch \1 | GPU_mem: \2 | box_loss: \3 | obj_loss: \4 | cls_loss: \5 | loss: \6"
            r" | val precision: \7 | val recall: \8 | val mAP50: \9"
        ),
        r"(?<=  )(Box|Mask|Pose)\(P(?=  )": r"\1/precision",
        r"(?<=  )R(?=  )": "recall",
        r"(?<=95)\)": "",
        r"(?<=  )(box|obj|cls)(?=  )": r"\1_loss",
        r"(?<=  )total(?=  )": "loss",
        r": +#%\|[^\[]*$": "",  # a bar that a narrow terminal has cut off
    },
    columns=("Class", "Images", "Instances", "Box/precision", "recall", "mAP50", "mAP50-95"),
    decimal_banner=r"YOLOv5\W|Ultralytics (?:YOLOv)?8\.(?:[0-2]\.\d+|3\.(?:[0-6]?\d|7[0-5]))\b",
    examples={
        "   3/49   1.2G   0.25   0.5   0.25   1   28   640   0.4   0.3   0.35   0.2   1   2   3": {
            "Epoch": 3,
            "loss": 1,
            "val mAP50": 0.35,
        },
        "      Epoch    GPU_mem   box_loss   cls_loss   dfl_loss  Instances       Size\n"
        "       3/50       2.5G       1.25        1.5        1.1         40        640: "
        "50%|█████     | 4/8 [00:02<00:02,  2.00it/s]": {
            "Epoch": 3,
            "Epoch (of)": 50,
            "GPU_mem": 2.5,
            "box_loss": 1.25,
            "bar": 4,
        },
    },
)
