"""DeePMD-kit's `lcurve.out`, in which `rmse` is the root of the loss."""

from runwatch.core.roles import Role
from runwatch.parsers.framework import Format

FORMAT = Format(
    name="deepmd",
    keys=("step", "rmse_trn", "lr"),
    roles={Role.LOSS: "rmse_trn", Role.EVAL_LOSS: "rmse_val"},
    examples={
        "#  step  rmse_val  rmse_trn  lr\n   100  2.50e+00  1.25e+00  1.0e-03": {
            "step": 100,
            "rmse_trn": 1.25,
        },
    },
)
