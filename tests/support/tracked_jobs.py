"""Jobs that log to the real trackers. Each runs in a process of its own, in the working folder.

python tracked_jobs.py JOB [ARGUMENT ...]
"""

import math
import os
import sys
import time
from pathlib import Path

STEPS, EVALUATED_EVERY, DIES_AFTER = 200, 50, 130
SECRET = "correct-horse-battery"
SETTINGS = {"lr": 0.003, "seed": 7, "max_steps": STEPS, "optimizer": {"name": "adamw"}}
TEST = {"test/loss": 0.625, "test/accuracy": 0.75}
ERROR = "the shapes do not fit"

# Nothing may leave this machine.
OFFLINE = {
    "WANDB_MODE": "offline",
    "WANDB_ERROR_REPORTING": "false",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ALLOW_FILE_STORE": "true",
    "DO_NOT_TRACK": "1",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "GRADIO_ANALYTICS_ENABLED": "False",
}


def loss_at(step, scale=1.0):
    return scale * (0.3 + 2 * math.exp(-step / 60))


def accuracy_at(step):
    """It peaks at step 150."""
    return 0.9 - abs(step - 150) / 1000


def metrics_at(step, scale=1.0):
    metrics = {"train/loss": loss_at(step, scale)}
    if step % EVALUATED_EVERY == 0:
        metrics |= {"val/loss": loss_at(step, scale) + 0.1, "val/accuracy": accuracy_at(step)}
    return metrics


def _wandb(name, **options):
    import wandb

    settings = wandb.Settings(x_disable_stats=True, x_disable_meta=True, disable_git=True)
    config = SETTINGS | {"api_key": SECRET}
    return wandb.init(name=name, config=config, settings=settings, **options)


def wandb_ending(name):
    """As `name` says. An exception that nobody catches ends the run with an exit code."""
    run = _wandb(name)
    for step in range(1, STEPS + 1):
        run.log(metrics_at(step), step=step)
        print(f"step {step} loss 99")  # its output gives no curve
        if step == DIES_AFTER and name != "finished":
            raise KeyboardInterrupt if name == "killed" else RuntimeError(ERROR)
    run.summary.update(TEST)
    run.config.update({"late": True})
    run.finish()


def wandb_habits():
    import wandb

    with _wandb("own-counter") as run:  # as Hugging Face's Trainer and Lightning log
        for step in range(10, STEPS + 1, 10):
            run.log({"train/loss": loss_at(step), "train/global_step": step})
    with _wandb("odd-values") as run:
        for step in range(1, 11):
            loss = math.nan if step == 10 else loss_at(step)
            chart = wandb.Histogram([1, 2, step])
            run.log({"loss": loss, "deep": {"er": step / 2}, "chart": chart, "s": "x"}, step=step)
    for steps in (range(1, 21), range(21, 41)):
        with _wandb("resumed", id="again") as run:
            for step in steps:
                run.log(metrics_at(step), step=step)
        time.sleep(1)  # the folders are named by the second


def _mlflow(address):
    import mlflow

    mlflow.set_tracking_uri(address)
    return mlflow


def mlflow_runs(address):
    mlflow = _mlflow(address)
    client = mlflow.MlflowClient()
    ends = {"finished": "FINISHED", "failed": "FAILED", "killed": "KILLED", "open": None}
    for scale, (name, status) in enumerate(ends.items(), 1):
        run = client.create_run("0", run_name=name).info.run_id
        for key, value in {"lr": 0.003, "max_steps": STEPS, "api_key": SECRET}.items():
            client.log_param(run, key, value)
        for step in range(5, 1 + (STEPS if name == "finished" else DIES_AFTER), 5):
            for key, value in metrics_at(step, scale).items():
                client.log_metric(run, key, value, step=step)
        for key, value in TEST.items() if name == "finished" else ():
            time.sleep(0.002)  # the file store tells the order by the millisecond
            client.log_metric(run, key, value)
        client.log_param(run, "late", True)
        if status:
            client.set_terminated(run, status)
    with mlflow.start_run(run_name="no-steps"):
        for step in range(12):
            mlflow.log_metric("loss", 1 / (1 + step))
    with mlflow.start_run(run_name="odd-values"):
        for step, value in enumerate([5.0, 4.0, math.inf, math.nan], 1):
            mlflow.log_metrics({"loss": value, "system/cpu": 50}, step=step)
    with mlflow.start_run(run_name="deleted") as deleted:
        mlflow.log_metric("loss", 1)
    mlflow.delete_run(deleted.info.run_id)


def _trackio(name):
    os.environ["TRACKIO_DIR"] = str(Path("trackio").absolute())
    import trackio

    config = SETTINGS | {"api_key": SECRET}
    trackio.init(project="demo", name=name, config=config, auto_log_gpu=False, auto_log_cpu=False)
    return trackio


def trackio_runs():
    trackio = _trackio("finished")
    for step in range(1, STEPS + 1):
        trackio.log(metrics_at(step), step=step)
    trackio.log(TEST)
    trackio.finish()
    trackio = _trackio("odd-values")
    for step, value in enumerate([5.0, 4.0, math.inf, math.nan], 1):
        trackio.log({"loss": value, "s": "x"}, step=step)
    trackio.finish()


def on_request(tracker):
    """Logs up to each step that it reads on its standard input, and answers when it has."""
    if tracker == "wandb":
        run = _wandb("live")
        log, finish = run.log, run.finish
    elif tracker == "trackio":
        trackio = _trackio("live")
        log, finish = trackio.log, trackio.finish
    else:
        mlflow = _mlflow(tracker)
        mlflow.start_run(run_name="live")
        log, finish = mlflow.log_metrics, mlflow.end_run
    reached = 0
    for line in sys.stdin:
        for step in range(reached + 1, int(line) + 1):
            log({"train/loss": loss_at(step)}, step=step)
        reached = int(line)
        os.write(1, b"logged\n")
    finish()


if __name__ == "__main__":
    os.environ |= OFFLINE
    for variable in ("HF_HOME", "WANDB_CONFIG_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR"):
        os.environ[variable] = str(Path(".home").absolute())
    globals()[sys.argv[1]](*sys.argv[2:])
