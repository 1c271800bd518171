"""Keys, tokens and passwords are told from settings that only sound like them."""

import pytest

from runwatch.core.secrets import is_secret, masked, without_secrets

OPAQUE = "q7Zr0pLm2Xv9Kd4Tb8Nw1Yc6"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("api_key", "abc"),
        ("wandb.apiKey", "abc"),
        ("HF_TOKEN", "abc"),
        ("db.password", "1234"),
        ("secrets.mine", "abc"),
        ("token", OPAQUE),
        ("openai_key", OPAQUE),
        ("api_keys.openai", OPAQUE),
        ("api_key2", OPAQUE),
        ("API_KEY_OPENAI", OPAQUE),
        ("token.value", OPAQUE),
        ("token_hf", OPAQUE),
        ("GITHUB_PAT", OPAQUE),
        ("jwt", OPAQUE),
        ("db_pw", "abc"),
        ("repo", f"https://{OPAQUE}@example.org/a.git"),
        ("identity", f"-----BEGIN RSA PRIVATE KEY----- {OPAQUE}"),
        ("anything", f"hf_{OPAQUE}"),
        ("storage", "postgresql://me:hunter2@db/optuna"),
        ("url", f"https://example.org/data?sig={OPAQUE}"),
    ],
)
def test_secret(name, value):
    assert without_secrets({"lr": "0.1", name: value}) == {"lr": "0.1"}
    assert is_secret(name, value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("max_tokens", "4096"),
        ("eos_token", "<|endoftext|>"),
        ("input_key", "question_text"),
        ("score_key", "val_accuracy"),
        ("tokenizer", "sentencepiece"),
        ("hf_tokenizer", "sentencepiece"),
        ("api_token_count", "123456789"),
        ("repo", "ssh://git@example.org/a.git"),
        ("use_auth_token", "False"),
        ("loss_per_token", "2.302585093"),
        ("url", "https://example.org:8080/data"),
    ],
)
def test_no_secret(name, value):
    assert without_secrets({name: value}) == {name: value}
    assert not is_secret(name, value)


@pytest.mark.parametrize(
    "line",
    [
        "Namespace(lr=0.1, api_key='{}', seed=1)",
        "\N{DOUBLE-STRUCK CAPITAL R} has no lower case: lr=0.1 api_key={} seed=1",
        "python train.py --lr 0.1 --hf-token {} --seed 1",
        "['train.py', '0.1', '--password', '{}', '1']",
        '{{"lr": 0.1, "client_secret": "{}", "seed": 1}}',
        "0.1 401 for Authorization: Bearer {} at step 1",
        "lr 0.1 export WANDB_API_KEY={} seed 1",
        "0.1 401 for Authorization: Basic {} at step 1",
        "0.1 | api_key | {} | 1",
        '0.1 {{"name": "HF_TOKEN", "value": "{}"}} 1',
        "0.1 [('api_key', '{}'), ('seed', 1)]",
        "0.1 │ hf_token   │ {} │ 1",
        "0.1 api_key      {} 1",
        "0.1 + wandb login --relogin {} 1",
        "0.1 postgresql://me:p@{}@db/optuna 1",
        r'0.1 "{{\"api_key\": \"{}\", \"seed\": 1}}"',
    ],
)
def test_line_keeps_all_but_its_secret(line):
    shown = masked(line.format(OPAQUE))
    assert OPAQUE not in shown
    assert "0.1" in shown and "1" in shown.rpartition("[hidden]")[2]


@pytest.mark.parametrize(
    "line", ["12.5 ms/token | accuracy: 0.25", "| token | accuracy |", "step   pass   train_loss"]
)
def test_a_column_after_a_doubtful_name_stays(line):
    assert masked(line) == line


@pytest.mark.parametrize("piece", ["a://b:", "key|"])
def test_a_long_line_of_names_with_no_spaces_stays(piece):
    line = piece * 40_000
    assert masked(line) == line


def test_a_setting_that_was_masked_as_it_was_read_is_left_out():
    assert without_secrets({"lr": "0.1", "hub": masked("hf_" + OPAQUE + OPAQUE)}) == {"lr": "0.1"}
