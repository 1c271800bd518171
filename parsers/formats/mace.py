"""MACE. Its line for each epoch reports on the validation set, and says so only once, far above."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="mace",
    line=r"(?:Epoch #|Initial): (?:head: \w+, )?loss= *#, (?:RMSE|MAE)_",
    rewrites={r"(?<=[,:] )(?=loss=|RMSE_|MAE_)": "val_"},
    first_epoch=0,
    examples={
        "Epoch 4: loss=0.25, RMSE_E_per_atom=12.5 meV, RMSE_F=80.5 meV / A": {
            "Epoch": 4,
            "val_loss": 0.25,
            "val_RMSE_F": 80.5,
        },
    },
)
