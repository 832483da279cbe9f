"""The loop that teaches either ear its phone states, with a checkpoint to resume from."""

import time

import torch
from torch.nn import functional as F

from ear.examples import Examples
from ear.network import CLASSES, EDGES
from ear.speech import FOLDER, UNKNOWN
from lipflow.nodes.search.phones import FAMILIES, STATES

BATCH = 8
COOL_DOWN = 0.55  # the share of the steps over which the rate falls to nothing
SAVE_EVERY = 250


def _edge_of(states):
    phone, place = (states - 1) // STATES, (states - 1) % STATES
    return (2 * phone + place // 2).clamp(0, EDGES - 1)


def phone_losses(outputs, states, families):
    state_logits, family_logits, _ = outputs
    steps = torch.arange(states.shape[1]) // 2
    own = family_logits[torch.arange(len(states))[:, None], steps, _edge_of(states)]
    return (
        F.cross_entropy(state_logits.float().mT, states, label_smoothing=0.02),
        F.cross_entropy(own.float().mT, families, reduction="none").mean(),
    )


def _tuning_batches():
    examples = Examples(0, tuning=True)
    return [list(map(torch.from_numpy, examples.batch(BATCH))) for _ in range(8)]


@torch.no_grad()
def _tuning_score(ear, batches):
    ear.eval()
    scores = []
    for heard, _, states, families in batches:
        with torch.autocast("cpu", torch.bfloat16):
            outputs = ear(heard)
        right = (outputs[0].argmax(-1) + 2) // STATES == (states + 2) // STATES
        scores.append([*phone_losses(outputs, states, families), right[states > 0].float().mean()])
    ear.train()
    return torch.tensor(scores).mean(0)


def train(name, ear, groups, lessons, steps):
    """The network, and how often it met each state and each family.

    Each of `groups` has parameters, their peak rate, and the steps over which it rises from 0.
    `lessons(seed)` gives spectra, states, families, and a loss on the layers' outputs.
    """
    checkpoint = FOLDER / f"{name}.pt"
    optimiser = torch.optim.AdamW(
        [{"params": params} for params, *_ in groups], betas=(0.9, 0.98), weight_decay=0, fused=True
    )
    done, counts = 0, {"states": torch.ones(CLASSES), "families": torch.ones(EDGES, len(FAMILIES))}
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        ear.load_state_dict(saved["ear"])
        optimiser.load_state_dict(saved["optimiser"])
        done, counts = saved["done"], saved["counts"]
    if done >= steps:
        return ear.eval(), counts
    tuning, began, recent = _tuning_batches(), time.monotonic(), []
    ear.train()
    for step, (heard, states, families, hold) in zip(range(done + 1, steps + 1), lessons(1 + done)):
        for group, (_, peak, rising) in zip(optimiser.param_groups, groups):
            warm = max(0, step - rising.start) / len(rising)
            group["lr"] = peak * min(1, warm, (steps + 1 - step) / (COOL_DOWN * steps))
            for parameter in group["params"]:
                parameter.requires_grad_(warm > 0)
        with torch.autocast("cpu", torch.bfloat16):
            outputs = ear(heard)
        losses, held = phone_losses(outputs, states, families), hold(outputs[2])
        optimiser.zero_grad()
        (losses[0] + 0.5 * losses[1] + held).backward()
        torch.nn.utils.clip_grad_norm_(ear.parameters(), 2.0)
        optimiser.step()
        counts["states"] += torch.bincount(states[states >= 0], minlength=CLASSES)
        known = families != UNKNOWN
        counts["families"].index_put_(
            (_edge_of(states[known]), families[known]), torch.ones(1), True
        )
        recent.append([losses[0].item(), losses[1].item(), held.item()])
        if step % SAVE_EVERY == 0 or step == steps:
            state = {"ear": ear.state_dict(), "optimiser": optimiser.state_dict()}
            torch.save(state | {"done": step, "counts": counts}, checkpoint.with_suffix(".draft"))
            checkpoint.with_suffix(".draft").replace(checkpoint)
            print(
                f"step {step}, {time.monotonic() - began:.0f} s:",
                "states {:.3f}, families {:.3f}, hold {:.3f};".format(
                    *torch.tensor(recent).mean(0)
                ),
                "tuning {:.3f}, {:.3f}, phones right {:.1%}".format(*_tuning_score(ear, tuning)),
                flush=True,
            )
            recent = []
    return ear.eval(), counts
