"""One made-up run, printed in the styles of many training scripts.

The run has done 3 of its 4 epochs, of 50 steps each, and logs every 10 steps.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

EPOCHS_DONE, EPOCHS, EPOCH_LENGTH, STRIDE = 3, 4, 50, 10
SECONDS_PER_STEP = 2


def loss_at(step):
    return round(0.5 + 30 / (step + 10), 4)


def val_loss_at(step):
    return round(loss_at(step) + 0.125, 4)


@dataclass(frozen=True)
class Style:
    """Templates, and what a reader can tell from them."""

    step: str = ""
    start: str = ""  # of each epoch
    end: str = ""  # of each epoch
    head: str = ""
    has_total: bool = True
    has_clock: bool = False  # that gives steps per second

    def text(self):
        parts = [self.head and self.head + "\n"]
        for epoch in range(1, EPOCHS_DONE + 1):
            parts.append(_line(self.start, epoch, 0))
            parts += [_line(self.step, epoch, i) for i in range(STRIDE, EPOCH_LENGTH + 1, STRIDE)]
            parts.append(_line(self.end, epoch, EPOCH_LENGTH))
        return "".join(parts)

    @property
    def losses(self):
        stride = STRIDE if "{loss" in self.step else EPOCH_LENGTH
        return [loss_at(s) for s in range(stride, EPOCHS_DONE * EPOCH_LENGTH + 1, stride)]

    @property
    def val_losses(self):
        if "{val" not in self.end:
            return None
        return [val_loss_at(epoch * EPOCH_LENGTH) for epoch in range(1, EPOCHS_DONE + 1)]


def _line(template, epoch, batch):
    step = (epoch - 1) * EPOCH_LENGTH + batch
    seconds = step * SECONDS_PER_STEP
    text = template.format(
        e=epoch,
        e0=epoch - 1,
        i=batch,
        s=step,
        loss=loss_at(step),
        val=val_loss_at(step),
        t=seconds,
        at=datetime(2026, 2, 28, 23, 58) + timedelta(seconds=seconds),
        dial=f"{seconds // 60:02}:{seconds % 60:02}",
        round_dial=f"{batch * 2 // 60:02}:{batch * 2 % 60:02}",
        images=batch * 64,
        percent=batch * 2,
        part=round(step / EPOCH_LENGTH, 2),
    )
    return text if not text or text.endswith("\r") else text + "\n"


STYLES = {
    "equals": Style("step={s} loss={loss} lr=0.001", head="max_steps=200"),
    "colons and bars": Style(
        "{at} | step: {s}/200 | loss: {loss}",
        end="{at} | step: {s} | val_loss: {val}",
        has_clock=True,
    ),
    "spaces": Style("iter {s} loss {loss} elapsed {t}s", has_total=False, has_clock=True),
    "brackets": Style("Epoch [{e}/4], Step [{i}/50], Loss: {loss}"),
    "of": Style("Epoch {e} of 4, batch {i} of 50: loss is {loss}"),
    "samples seen": Style(
        "Train Epoch: {e} [{images}/3200 ({percent}%)]\tLoss: {loss}",
        end="\nTest set: Average loss: {val}, Accuracy: 900/1000 (90%)\n",
        has_total=False,
    ),
    "counter last": Style(
        "loss: {loss}  [{images:5}/ 3200]",
        start="Epoch {e}\n-------------------------------",
        end="Test Error: \n Accuracy: 60.5%, Avg loss: {val} \n",
        has_total=False,
    ),
    "bare pair": Style("[{e}, {i:5}] loss: {loss}", has_total=False),
    "phases": Style(
        start="Epoch {e}/4\n----------",
        end="train Loss: {loss} Acc: 0.7000\nval Loss: {val} Acc: 0.8000\n",
    ),
    "one line an epoch": Style(
        end="Epoch {e:02}/4 - Train Loss: {loss} - Val. Loss: {val} (12.5s)"
    ),
    "indented results": Style(
        end="Epoch: {e:02} | Time: 1m 40s\n\tTrain Loss: {loss} | Train PPL:   9.500\n"
        "\t Val. Loss: {val} |  Val. PPL:  10.250",
        head="N_EPOCHS = 4",
    ),
    "boosting": Style(end="[{e0}]\ttrain-logloss:{loss}\tvalid-logloss:{val}", has_total=False),
    "possessive": Style(
        end="[{e}]\ttraining's binary_logloss: {loss}\tvalid_1's binary_logloss: {val}",
        has_total=False,
    ),
    "learn and test": Style(
        end="{e0}:\tlearn: {loss}\ttest: {val}\tbest: {val} ({e0})\ttotal: {t}s\tremaining: 1m 2s",
        has_total=False,
    ),
    "spaced table": Style(
        head="epoch     train_loss  valid_loss  accuracy  time    ",
        end="{e0}         {loss}      {val}      0.912000  01:40     ",
        has_total=False,
    ),
    "ruled table": Style(
        head="  epoch    train_loss    valid_acc    valid_loss     dur\n"
        "-------  ------------  -----------  ------------  ------",
        end="      {e}        \x1b[36m{loss}\x1b[0m       0.7500        {val}  0.0500",
        has_total=False,
    ),
    "markdown table": Style(
        head="| Step | Training Loss |\n|---:|---:|", step="| {s} | {loss} |", has_total=False
    ),
    "commented header": Style(
        head="#  step      loss_trn        lr",
        step="{s:7}    {loss:.4e}   1.0e-03",
        has_total=False,
    ),
    "names after": Style(
        " {s}: 9.500000, {loss} avg loss, 0.001000 rate, 2.000000 seconds, {images} images",
        has_total=False,
    ),
    "estimator": Style(
        "INFO:tensorflow:global_step/sec: 0.5\nINFO:tensorflow:loss = {loss}, "
        "step = {s} (20.001 sec)",
        has_total=False,
    ),
    "glog": Style(
        "I{at:%m%d %H:%M:%S.%f} 1400 model_lib.py:700] Step {s} per-step time 2.000s loss={loss}",
        has_total=False,
        has_clock=True,
    ),
    "semicolons": Style(
        "[{at},123 INFO] Step {s}/  200; acc:  30.50; ppl: 90.10; xent: {loss}; lr: 0.00010; "
        "5000/6000 tok/s;    {t} sec",
        has_clock=True,
    ),
    "glued counters": Style(
        "[node] {at},123 (trainer:700) INFO: {e}epoch:train:1-{i}batch: "
        "iter_time=0.01, loss={loss}",
        has_total=False,
        has_clock=True,
    ),
    "grouped": Style(
        "{at},123 INFO [train.py:900] (0/4) Epoch {e}, batch {i}, loss[loss={loss}, over 2000.00 "
        "frames. ], batch size: 30, lr: 4.00e-02,",
        end="{at},123 INFO [train.py:930] (0/4) Epoch {e}, validation: loss={val}, "
        "over 9000.00 frames.",
        has_total=False,
        has_clock=True,
    ),
    "dashes": Style(
        end="epoch: {e}, lr: 1.00e-03 - train loss: {loss} - valid loss: {val}, valid WER: 30.50",
        head="number_of_epochs: 4",
    ),
    "paths as keys": Style(
        "\x1b[36m(Runner pid=77)\x1b[0m step:{s} - actor/loss:{loss} - critic/rewards/mean:0.3 - "
        "timing_s/step:2.000 - perf/max_memory_allocated_gb:40.5",
        head="Total training steps: 200",
        has_clock=True,
    ),
    "a line each": Style(
        "{at}.123\tnode:0\ttrain:900\tINFO\t[step={s}/200]\n    optim/total_grad_norm=1.500\n"
        "    train/CrossEntropyLoss={loss}\n    throughput/device/tokens_per_second=9,000",
        has_clock=True,
    ),
    "phase before key": Style(
        "[batch={s}/200]:\n\t Train time/epoch: 0\n\t Train loss/train/total: {loss}\n"
        "\t Train lr-AdamW/group0: 0.0001",
        end="[Eval batch=1/5] Eval on eval data\n[Eval batch=5/5] Eval on eval data:\n"
        "\t Eval metrics/eval/loss: {val}",
    ),
    "phase after key": Style(
        "Epoch {e} | iter {s} step {s} | loss train: {loss}, val: n/a | iter "
        "time: 2000.00 ms (step)",
        end="iter {s}: val loss {val}, val time: 500.00 ms",
        has_total=False,
        has_clock=True,
    ),
    "completed step": Style(
        "completed step: {s}, seconds: 2.000, TFLOP/s/device: 150.5, "
        "total_weights: 8192, loss: {loss}",
        head="Config param steps: 200",
    ),
    "title case": Style(
        "Iter {s}: Train loss {loss}, Learning Rate 1.000e-05, It/sec 0.500, Tokens/sec 500.000, "
        "Trained Tokens {s}00, Peak mem 5.250 GB",
        end="Iter {s}: Val loss {val}, Val took 3.500s",
        head="Starting training..., iters: 200",
        has_clock=True,
    ),
    "right-aligned block": Style(
        "################################\n      \x1b[1m Learning iteration {s}/200 \x1b[0m\n\n"
        "           Computation: 9000 steps/s (collection: 1.5s, learning 0.5s)\n"
        "   Value function loss: {loss}\n           Mean reward: 2.50\n--------------------\n"
        "       Total timesteps: {s}000\n            Total time: {t}.00s",
        has_clock=True,
    ),
    "stamped block": Style(
        start="{at}.123456: \n{at}.123456: Epoch {e0} \n{at}.123456: Current learning rate: 0.01 ",
        end="{at}.123456: train_loss {loss} \n{at}.123456: val_loss {val} \n"
        "{at}.123456: Pseudo dice [0.5, 0.6] \n{at}.123456: Epoch time: 100.0 s ",
        has_total=False,
    ),
    "padded step": Style(
        "[\x1b[34m{at}\x1b[0m] (step={s:07}) Train Loss: {loss}, Train Steps/Sec: 0.50",
        has_total=False,
        has_clock=True,
    ),
    "bar with postfix": Style(
        "Steps:  10%|█         | {s}/200 [{dial}<07:30,  2.00s/it, lr=0.0001, step_loss={loss}]\r",
        has_clock=True,
    ),
    "bar for each epoch": Style(
        "Epoch {e}/4: {percent:3}%|███   | {i}/50 [{round_dial}<00:10,  2.00s/it, loss={loss}]\r",
        end="\n100%|██████| 7/7 [00:01<00:00,  7.00it/s]\nval_loss: {val}",
        has_clock=True,
    ),
    "bar, then a summary": Style(
        "{percent:3}%|███   | {i}/50 [{round_dial}<00:10,  2.00s/it]\r",
        end="\nEpoch {e}/4, train loss {loss}, val loss {val}",
    ),
    "dicts between bars": Style(
        "\r 10%|█    | {s}/200 [{dial}<07:30,  2.00s/it]\r          \r"
        "{{'loss': {loss}, 'learning_rate': 1e-05, 'epoch': {part}}}\n"
        "\r 10%|█    | {s}/200 [{dial}<07:30,  2.00s/it]\r",
        end="\n\r  0%|     | 0/7 [00:00<?, ?it/s]\x1b[A\n\r100%|█████| 7/7 "
        "[00:01<00:00,  7.00it/s]\x1b[A"
        "\r    \r{{'eval_loss': {val}, 'eval_runtime': 1.0, 'epoch': {part}}}",
        has_clock=True,
    ),
    "detector table": Style(
        start="\n      Epoch    GPU_mem   box_loss   cls_loss  Instances       Size",
        step="        {e}/4       2.5G     {loss}       1.5         40        640: "
        "{percent:3}%|██   | {i}/50 [{round_dial}<00:02,  2.00s/it]\r",
        end="\n                 Class     Images  Instances      Box(P          R  "
        "    mAP50  mAP50-95): "
        "100%|█████| 4/4 [00:01<00:00,  4.00it/s]\n"
        "                   all        128        929       0.64      0.537      0.605      0.446",
        has_clock=True,
    ),
    "both totals": Style(
        "{at} | INFO     | core.trainer:261 - epoch: {e}/4, iter: {i}/50, mem: 5000Mb, "
        "iter_time: 2.000s, total_loss: {loss}, iou_loss: 4.5, lr: 1.0e-04, ETA: 0:03:20",
        has_clock=True,
    ),
    "step before epoch": Style(
        "\titers: {i}, epoch: {e} | loss: {loss}\n\tspeed: 2.0000s/iter; left time: 90.0000s",
        end="Epoch: {e} cost time: 100.0\nEpoch: {e}, Steps: 50 | Train Loss: 0.9 Vali Loss: {val}",
        head="Args in experiment:\nNamespace(batch_size=32, train_epochs=4, loss='mse')",
    ),
    "abbreviated": Style(
        "[{at}] Ep. {e} : Up. {s} : Sen. 1,{s:03} : Cost {loss} : Time 20.00s : 5000.00 words/s : "
        "L.r. 1.0000e-04",
        has_total=False,
        has_clock=True,
    ),
    "tensors": Style(
        "step {s} loss tensor({loss}, device='cuda:0', grad_fn=<NllLoss>)", has_total=False
    ),
    "ordinals": Style("{s}th iteration, loss = {loss}", has_total=False),
    "another language": Style(
        "{at} 第{e}轮 step：{s}/200，loss：{loss}，耗时：2.0", has_clock=True
    ),
    "emoji": Style("📉 Step {s}/200 → loss ≈ {loss}"),
    "logfmt": Style(
        'time="{at:%Y-%m-%dT%H:%M:%S}Z" level=info msg="train step" step={s} '
        "total_steps=200 loss={loss}",
        has_clock=True,
    ),
    "wrapped in JSON": Style(
        '{{"time": "{at:%Y-%m-%dT%H:%M:%S}", "level": "INFO", "message": "step '
        '{s}/200 loss {loss}"}}',
        has_clock=True,
    ),
    "JSON by phase": Style(
        '{{"split": "train", "step": {s}, "loss": {loss}, "time": {t}}}',
        end='{{"split": "val", "step": {s}, "loss": {val}, "time": {t}}}',
        head='{"max_steps": 200, "lr": 0.001, "model": "tiny"}',
        has_clock=True,
    ),
    "indented JSON after a prefix": Style(
        '{at},123 - INFO - Metrics: {{\n  "step": {s},\n  "loss": {loss}\n}}',
        has_total=False,
        has_clock=True,
    ),
    "long-form table": Style(
        "{s},loss,{loss}\n{s},lr,0.001",
        end="{s},val_loss,{val}",
        head="step,metric,value",
        has_total=False,
    ),
    "flat box": Style(
        end="-------------------\n|    Epoch |   {e} |\n|   LossPi | {loss} |\n|     Time | {t} |\n"
        "-------------------",
        has_total=False,
    ),
    "twelve-hour clock": Style(
        "{at:%m/%d/%Y %I:%M:%S %p} step {s}/200 loss {loss}", has_clock=True
    ),
    "day first": Style("{at:%d.%m.%Y %H:%M:%S} step {s}/200 loss {loss}", has_clock=True),
    "named month": Style("{at:%a %b %d %H:%M:%S %Y} step {s}/200 loss {loss}", has_clock=True),
    "time of day": Style("[{at:%H:%M:%S}] step {s}/200 loss {loss}", has_clock=True),
}
