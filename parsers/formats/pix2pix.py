"""pix2pix, CycleGAN and their many forks. All that follows the brackets is a loss."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="pix2pix",
    line=r"^\(epoch: #, iters: #, time: #(?:, data: #)?\) \w+: ",
    rewrites={r"\b(?!loss|epoch:|iters:|time:|data:)(\w+): ": r"loss_\1: "},
    examples={
        "(epoch: 2, iters: 300, time: 0.5, data: 0.25) G_GAN: 0.75 D_real: 0.125": {
            "iters": 300,
            "loss_G_GAN": 0.75,
        },
    },
)
