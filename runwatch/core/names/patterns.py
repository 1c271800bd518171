"""What a key's name says that it measures. How its values behave is judged elsewhere."""

from functools import lru_cache
from itertools import filterfalse

from runwatch.core.names.made_up_keys import BAR, EPOCHS_DONE, OF, is_nameless, share_key
from runwatch.core.names.quantities import RESULTS, Meaning, Q, Quantity, Variant
from runwatch.core.names.words import (
    TRAINING_OR_EVALUATION,
    TRAINING_WORDS,
    evaluation_in,
    last_part,
    words_of,
)
from runwatch.core.sieve import Rules, Sieve

V = Variant
Rule = tuple[Quantity, int, str] | tuple[Quantity, int, Variant, str]

_STEP = r"(?:step|iter|iteration|itr|it|update|upd)"
_BATCH = r"(?:batch|minibatch|mini batch|micro step|microstep|local step|inner step)"
_ANY_STEP = rf"(?:{_STEP}s?|{_BATCH}(?:es|s)?)"
_COUNTED = r"(?: (?:count|counter|idx|index|id|i|no|num|number|done|completed|so far))?"
_AVERAGE = r"(?:avg|average|mean|running|smoothed|smooth|ema|current|cur|curr)"
_MEMORY = r"\b(?:mem|memory|vram|hbm|gpumem|maxmem)\b"
_TIME = r"(?:time|timing|duration|cost|latency|ms|s|sec|secs|seconds)"
_PER_SECOND = r"(?:per (?:s|sec|second)|ps)\b"
_ONE_PLANNED = r"(?:max|maximum|total|tot|num|n|nb|no of|number of|planned|scheduled)"
PLANNED = rf"{_ONE_PLANNED}(?: {_ONE_PLANNED})?"
_TRAINING = r"(?: (?:train|training|optimization|optimizer|optim|of))*"

# Names that mean something else without their "train" or "eval". Matched whole, on the last part.
_WHOLE_NAMES = (
    (Q.TOTAL_STEPS, 0, V.LIMIT, rf"(?:max|maximum){_TRAINING} {_STEP}s?|total optimization steps"),
    (Q.TOTAL_STEPS, 0, V.LIMIT,
     rf"{PLANNED} (?:train|training) {_ANY_STEP}|train(?:ing)? {_STEP}s"),
    (Q.TOTAL_STEPS, 1, rf"{PLANNED}{_TRAINING} (?:{_STEP}s?|time ?steps)|{_STEP}s? (?:total|max)"),
    (Q.TOTAL_STEPS, 2, r"train num batches|niters?|nsteps"),
    (Q.TOTAL_EPOCHS, 0, rf"{PLANNED}{_TRAINING} epoche?s?|epochs? (?:total|max)|nepochs?"),
    (Q.TOTAL_EPOCHS, 1, r"(?:train |training )?epochs"),
    (Q.TOTAL_EPOCHS, 2, r"end epoch|after epochs"),
    (Q.LOSS, 2, r"(?:train|training|val|valid|eval|test) l[12]"),
    (Q.SCORE, 1, V.MAIN, r"(?:val|valid|eval|dev|test) f"),
    (Q.ERROR, 2, V.MAIN, r"(?:val|valid|validation|dev) error(?: rate)?"),
    (Q.SETTING, 0, r"(?:eval|val|valid|validation|test) (?:steps|iters?|batches|epochs)"),
)  # fmt: skip
# Searched in order, in the name without its "train" or "eval".
_NAMES = (
    (Q.OTHER, 0, r"^self\b|\b(?:will|shall|should|must)\b"),  # source code, or a sentence
    (Q.LR, 1, r"^lr (?:linear warmup|cosine annealing decay|piecewise decay)$"),  # by its schedule
    (Q.OTHER, 0, V.LOSS_SCALE, r"\b(?:loss|grad|amp|cur) scaler?$"),
    (Q.OTHER, 0, V.SKIPPED_STEPS, r"^(?:num )?skipped(?: steps)?$"),
    (Q.OTHER, 0, r"\b(?:best|lowest|highest|largest|previous|prev|final|skipped|nan)\b"),
    (Q.OTHER, 0, r"^m(?:in|ax) (?:loss|acc\w*|f1)$|\b(?:loss|grad) scaler?\b"),
    (Q.SETTING, 0, r"\b(?:weights?|coeff?|coefficient|lambda|factor|mult|multiplier|thresh\w*)$"),
    (Q.SETTING, 0, r"^(?:lambda|weight|w|use|coef) .*loss|\b(?:warm ?up|patience|interval)\b"),
    (Q.SETTING, 0, r"\b(?:every|freq|frequency|seed|workers)\b(?!.*loss$)"),
    (Q.SETTING, 0, r"\b(?:accum\w*|grad acc|acc (?:iter|steps?))\b(?!.*loss$)"),
    (Q.SETTING, 0, r"\b(?:dropout|smoothing|decay)\b"),
    (Q.SETTING, 0, r"\b(?:start|resume|init|initial|limit|per epoch|milestones?|type|fn)\b"),
    (Q.SETTING, 0, r"\b(?:steps|iters|iterations|batches|updates) epoch$"),
    (Q.SCORE, 3, V.PART, r"\bap s$"),  # of small objects, and no seconds
    (Q.ETA, 0, r"\beta\b(?! min| max)|\bremain(?:ing)?\b(?! steps)|\btime left\b|^etc$"),
    (Q.LOSS, 0, V.MAIN,
     r"^(?:(?:total|tot|lm|reduced|overall|all|sum|combined) )?loss(?: total| all| value)?$"),
    (Q.LOSS, 1, V.MAIN, rf"^(?:{_AVERAGE} |batch |step |iter |epoch |total |set )+loss$"),
    (Q.LOSS, 1, V.MAIN, rf"^loss(?: {_AVERAGE}| batch| step| iter| epoch| total)+$"),
    (Q.LOSS, 3, V.PART, r"(?:loss|losses)\b|\bloss"),
    (Q.LOSS, 2, rf"^(?:(?:{_AVERAGE} )?cost|multi class|objective|elbo|j)$"),
    (Q.LOSS, 2, r"^(?:nll|b?ce|cross ?entropy|xent|mse)$"),
    (Q.LOSS, 1, V.MAIN, r"^(?:avg )?l$"),
    (Q.LOSS, 4, V.PART, r"^l [a-z]|cross ?entropy$"),
    (Q.LR, 0, r"^(?:current |cur |optim\w* )?(?:lr|learning ?rate|lrate)$"),
    (Q.LR, 2, r"\b(?:base|min|max|peak|end) (?:lr|learning rate)\b"),
    (Q.LR, 1, r"\blr\d*\b|\blearning ?rate\b"),
    (Q.GRAD_NORM, 0, r"^(?:global |total )?(?:grad(?:ient)?s? ?norm|g ?norm|grdn|norm)$"),
    (Q.GRAD_NORM, 1, r"(?<!max )(?<!clip )\bgrad(?:ient)? norm$"),
    (Q.OTHER, 0, V.ENTROPY, r"\bentropy$"),
    (Q.OTHER, 0, V.KL, r"\bkl(?: div\w*| approx| mean)?$"),
    (Q.OTHER, 0, V.HOST_MEMORY,
     r"^(?!.*\b(?:free|avail\w*|total|percent|pct|util\w*|limit)\b).*"
     rf"(?:\b(?:cpu|host|system|sys)\b.*{_MEMORY}|\b(?:rss|ram)\b)"),
    (Q.OTHER, 0, rf"\b(?:cpu|host|ram|rss|system|sys|virtual|swap|disk|replay)\b.*{_MEMORY}"),
    (Q.FREE_MEMORY, 0, rf"\b[gm]i?b free\b|\b(?:free|available)\b.*{_MEMORY}|{_MEMORY}.* free"),
    (Q.CAPACITY, 0, rf"\btotal (?:gpu )?{_MEMORY}|{_MEMORY} (?:total|capacity)"),
    (Q.OTHER, 0, rf"{_MEMORY}.*\b(?:pct|percent|util\w*|frac\w*|retries|ooms|required|per)\b"),
    (Q.MEMORY, 0, rf"{_MEMORY}.*\b(?:reserved|cached)\b|\b(?:reserved|cached)\b.*{_MEMORY}"),
    (Q.MEMORY, 0, r"\breserved [gm]i?b$|^(?:max|peak) reserved$"),
    (Q.MEMORY, 1, r"^(?:max|peak) allocated$"),
    (Q.MEMORY, 1, rf"\b(?:max|peak)\b.*{_MEMORY}|{_MEMORY}.*\b(?:max|peak)\b|^maxmem"),
    (Q.MEMORY, 2, rf"{_MEMORY}|\b(?:alloc|allocated|gpu|peak) [gm]i?b$"),
    (Q.TOKEN_RATE, 0, rf"\b(?:tokens?|toks?|words) {_PER_SECOND}|^(?:tps|wps|tgs)$"),
    (Q.STEP_RATE, 0, rf"\b{_ANY_STEP} {_PER_SECOND}|^ups$"),
    (Q.SAMPLE_RATE, 0, rf"\b(?:samples?|images?|imgs?|examples?|seqs?) {_PER_SECOND}|\bips$"),
    (Q.RATE, 0, rf"\b{_PER_SECOND}|\b(?:throughput|speed|fps|sps|t?flops|mfu|bandwidth|qps)\b"),
    (Q.DATA_TIME, 0, rf"^(?:data|data ?load\w*|load\w*|reader|io) {_TIME}\b|^(?:data|time data)$"),
    (Q.STEP_TIME, 0, rf"\b{_TIME} (?:per )?(?:{_STEP}|batch)\b|\b(?:{_STEP}|batch) {_TIME}\b"),
    (Q.STEP_TIME, 1, rf"^dt(?: {_TIME})?$|^step avg$"),
    (Q.WORK_TIME, 0, r"^(?:update|compute) time\b"),
    (Q.TIME, 0, V.CLOCK,
     r"\b(?:timestamp|datetime|wall|walltime|wallclock|elapsed|runtime|uptime)\b"),
    (Q.TIME, 1, rf"^(?:total |cumulative |unix |relative )?{_TIME}(?: \w+)?$|^(?:ts|t|date)$"),
    (Q.TIME, 1, r"^(?:time of day|secs?|minutes|mins|hours|took|created at)$"),
    (Q.TIME, 3, V.DURATION, r"\b(?:time|duration|latency|took)\b| (?:ms|us|s|sec|secs|seconds)$"),
    (Q.OTHER, 0, r"\b(?:var|min|max|len|length|margins?|chosen|rejected|count)$|\b(?:std|stdev)\b"),
    (Q.REWARD, 0, V.MAIN, r"^(?:(?:rollout|charts|env|critic) )?"
     rf"(?:(?:{_AVERAGE}|ep|episode|episodic|total) )*"
     rf"(?:rew|reward|return|ret)s?(?: {_AVERAGE})?$"),
    (Q.REWARD, 1, V.MAIN, rf"\b(?:rew|rewards?|returns?)(?: {_AVERAGE})?$"),
    (Q.REWARD, 1, V.MAIN, rf"^(?:{_AVERAGE} )?(?:ep|episode) r$"),
    (Q.REWARD, 2, V.MAIN, r"\b(?:rew|rewards?|returns?)\b(?!.*\bacc)"),
    (Q.SCORE, 0, V.MAIN,
     r"^(?:metrics )?(?:accy?|accura\w+(?: top ?1)?|(?:acc|prec|top|top1 acc) ?1?|m ?ap|m ?iou)$"),
    (Q.SCORE, 1, V.MAIN, r"\bmean (?:iou|dice|ap)\b|^(?:averaged?|avg|overall) acc(?:ura\w+)?$"),
    (Q.SCORE, 1, V.MAIN, r"\b(?:average precis+ion|m ap(?:50 95| 0 5 0 95)?(?: b)?)$"),
    (Q.SCORE, 0, V.MAIN, r"^(?:bbox|segm|keypoints) ap$"),
    (Q.SCORE, 1, V.MAIN, r"\b(?:bleu|fb?1|auc|psnr|hmean|pseudo dice|f1? ?(?:score|measure))$"),
    (Q.SCORE, 3, V.PART, r"\bpix(?:el)? acc|^r \d{1,3}$"),
    (Q.SCORE, 2, r"\b(?:accy?|accura\w+|top ?1|score|success|win rate|auroc|rouge\w*|m ap50)\b"),
    (Q.SCORE, 3, V.PART,
     r"\b(?:acc\d|top ?\d|prec|precis+ion|recall|m?ap\d*|io ?u|dice|ssim|r2|f1|auc)\b"),
    (Q.SCORE, 3, V.PART, r"\b(?:bleu ?\d|log likelihood|exact match|m ?f1)$"),
    (Q.SCORE, 3, V.PART, r"\b(?:n ?dcg|hr|hits?|mrr|mcc|kappa|spearmanr?|pearsonr?|c index)\b"),
    (Q.SCORE, 3, V.PART, r"\b(?:meteor|cider|chrf|uas|las|\w?sdr|si ?snr|pesq|stoi)\b"),
    (Q.SCORE, 3, V.PART, r"\b(?:nmi|ari|aupr\w?|roc|dsc|jaccard|f2|f ?beta)\b"),
    (Q.ERROR, 0, V.MAIN, r"\bwer$"),
    (Q.ERROR, 1, V.MAIN, r"\b(?:cer|eer|fid)$"),
    (Q.ERROR, 2, r"\b(?:ppl|perplexity|bpb|bpc|wer|cer|eer|fid|lpips)\b"),
    (Q.ERROR, 2, r"\b(?:n?rmse|mae|mse|s?mape|mpjpe|epe)\b"),
    (Q.ERROR, 3, V.PART, r"\b(?:err|error)(?: rate)?$"),
)  # fmt: skip
# Matched whole, on the last part of a name such as `time/total_timesteps`.
_COUNTER_NAMES = (
    (Q.STEP, 0, V.RUN_COUNTER,
     rf"global {_STEP}s?|globalstep|num updates|(?:env|agent) steps?|time ?steps?"),
    (Q.STEP, 1, rf"(?:current |cur |curr |opt |optim\w* |grad )?{_STEP}s?{_COUNTED}"),
    (Q.STEP, 2, V.BATCH_COUNTER,
     rf"(?:current |global )?{_BATCH}(?:es|s)?{_COUNTED}|{BAR}|total {_STEP} count"),
    (Q.STEP, 3, V.ROUND_COUNTER,
     rf"(?:episodes?|frames?|round|generation|gen|trial|game|tick|kimg){_COUNTED}"),
    (Q.STEP, 4, "i"),
    (Q.EPOCH, 0, rf"(?:current |cur |global |i |idx )?(?:epoch|epch|epo){_COUNTED}"),
    (Q.EPOCH, 1, f"ep|{EPOCHS_DONE}"),
    (Q.TOKENS, 0, r"(?:(?:consumed|total|num|n|input|seen|trained) )*(?:tokens?|toks)"
     r"(?: (?:seen|count|processed|consumed|trained|total))?"),
    (Q.SAMPLES, 0, r"(?:(?:consumed|total|num|n|seen) )*(?:samples|examples|images)"
     r"(?: (?:seen|count|processed|consumed))?"),
    (Q.PERCENT, 0, r"percent|percentage|progress|pct|percent (?:done|complete)"),
    (Q.RANK, 0, r"(?:global |local )?rank"),
    (Q.SETTING, 0, r"(?:num|n|max|min) .+|.*\b(?:size|dims?|layers?|heads?|channels|features)"),
    (Q.SETTING, 0, r"(?:.* )?(?:momentum|betas?\d?|eps|gamma|depth|width|stride|port|version)"),
    (Q.SETTING, 0, rf"(?:save|log|logging|checkpoint|print) {_STEP}s?|(?:seq|context) len(?:gth)?"),
)  # fmt: skip


def _meaning(rule: Rule) -> Meaning:
    return Meaning(*rule[:3]) if len(rule) == 4 else Meaning(*rule[:2])


_SIEVE = Sieve()
_WHOLE = Rules(_SIEVE, ((f"^(?:{rule[-1]})$", _meaning(rule)) for rule in _WHOLE_NAMES))
_SEARCHED = Rules(_SIEVE, ((rule[-1], _meaning(rule)) for rule in _NAMES))
_COUNTING = Rules(_SIEVE, ((f"^(?:{rule[-1]})$", _meaning(rule)) for rule in _COUNTER_NAMES))
_UNKNOWN = Meaning(Q.OTHER)


def is_closing(key: str) -> bool:
    """Whether a record with this key sums up a run that has ended.

    The Trainer's `train_runtime` is no such key: with tokens counted, every record has it.
    """
    return last_part(key) in ("train_samples_per_second", "run_stop")


def without_phase(words: tuple[str, ...]) -> str:
    return " ".join(filterfalse(TRAINING_OR_EVALUATION.__contains__, words))


@lru_cache(maxsize=16384)
def meaning_of(key: str) -> Meaning:
    if key == "l" or is_nameless(key):  # `l` is a length, and `L` a loss
        return _UNKNOWN
    words = words_of(key)
    leaf = words_of(last_part(key)) if "/" in key or "." in key else words
    has_phase = not TRAINING_OR_EVALUATION.isdisjoint(words)
    evaluation = evaluation_in(words) if has_phase else None
    if key.endswith(OF):
        return Meaning(Q.OF, evaluation=evaluation)
    if key.endswith(share_key("")) and meaning_of(key[:-4]).quantity is Q.MEMORY:
        return Meaning(Q.OTHER, evaluation=evaluation)
    name = without_phase(words) if has_phase else " ".join(words)
    leaf_name = name if leaf is words else without_phase(leaf)
    counter = _COUNTING.first(leaf_name)
    whole = _WHOLE.first(" ".join(leaf))
    found = whole or _SEARCHED.first(name)
    # A section such as `time/` or `losses/` says less than the name inside it.
    if leaf != words and "per" not in words:
        inner = whole or _SEARCHED.first(leaf_name)
        inner = inner and inner._replace(preference=inner.preference + 1)
        if inner and found and inner.quantity is found.quantity:
            found = min(found, inner, key=lambda each: each.preference)
        elif inner and inner.quantity is not Q.TIME:
            found = inner
        elif counter and found and found.quantity is Q.TIME:
            found = counter
    if counter and (not found or found.quantity is Q.OTHER):
        found = counter
    found = found or _UNKNOWN
    return Meaning(*found[:3], evaluation) if evaluation else found


def is_training_loss(key: str) -> bool:
    meaning = meaning_of(key)
    return meaning.quantity is Q.LOSS and not meaning.evaluation


def is_marked_training(key: str) -> bool:
    return not TRAINING_WORDS.isdisjoint(words_of(key))


def counts_episodes(key: str) -> bool:
    return any(word.startswith("episode") for word in words_of(key))


def round_word(key: str) -> str | None:
    """`round` or `episode`, where the key counts such things and no steps."""
    if meaning_of(key).variant is not Variant.ROUND_COUNTER:
        return None
    return without_phase(words_of(last_part(key))).split()[0].removesuffix("s")


def is_final_result(key: str) -> bool:
    words = words_of(key)
    return words[:1] == ("final",) and meaning_of(" ".join(words[1:])).quantity in RESULTS


def without_best(key: str) -> str | None:
    """`val acc` for `best_val_acc`; None unless the key is the best of some result."""
    words = words_of(key)
    rest = " ".join(word for word in words if word not in ("best", "new", "the"))
    return rest if "best" in words and meaning_of(rest).quantity in RESULTS else None
