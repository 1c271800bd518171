"""torchtitan. Pipeline stages that compute no loss print a negative one in its place."""

from runwatch.parsers.framework import Format

FORMAT = Format(
    name="torchtitan",
    line=r"step: +# +loss: .{0,60}memory: +#GiB\(#%\)",
    placeholder="loss",
    examples={
        "[titan] 2026-02-01 10:00:00,120 - root - INFO - step: 20  loss:  "
        "8.5000  grad_norm:  1.5000"
        "  memory: 40.00GiB(50.00%)  tps: 6,100  tflops: 350.00  mfu: 35.00%": {
            "step": 20,
            "loss": 8.5,
            "memory": 40,
            "memory (%)": 50,
            "tps": 6100,
        },
    },
)
