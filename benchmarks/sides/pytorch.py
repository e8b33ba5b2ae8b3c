"""The peer in PyTorch: att2in on padded batches, and SigLIP through transformers."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from benchmarks.sides import coco, protocol, siglip
from benchmarks.sides.protocol import (
    BEAM_SIZE,
    DROPOUT,
    END,
    LEARNING_RATE,
    MAX_WORDS,
    PAD,
    START,
    Work,
)

_Pair = tuple[torch.Tensor, torch.Tensor]


def _linear(work: Work, name: str) -> torch.nn.Linear:
    kernel, bias = work.arrays[name], work.arrays.get(f"{name}_bias")
    layer = torch.nn.Linear(*kernel.shape, bias=bias is not None)
    layer.weight.data.copy_(torch.from_numpy(kernel.T))
    if bias is not None:
        layer.bias.data.copy_(torch.from_numpy(bias))
    return layer


class Att2in(torch.nn.Module):
    """The keys are projected once, and in training so are the words and the vocabulary."""

    def __init__(self, work: Work) -> None:
        super().__init__()
        names = (
            "projection",
            "key",
            "query",
            "energy",
            "word",
            "recurrent",
            "context",
            "classifier",
        )
        for name in names:
            self.add_module(name, _linear(work, name))
        table = torch.tensor(work.arrays["embeddings"])
        self.embed = torch.nn.Embedding.from_pretrained(table, freeze=False)

    def encode(self, features: torch.Tensor) -> tuple[_Pair, _Pair]:
        values = self.projection(features)
        zeros = values.new_zeros(len(values), self.recurrent.in_features)
        return (zeros, zeros), (self.key(values), values)

    def advance(self, gates: torch.Tensor, state: _Pair, memory: _Pair) -> _Pair:
        (output, cell), (keys, values), size = state, memory, state[0].shape[1]
        energy = self.energy(torch.tanh(keys + self.query(output)[:, None]))
        context = torch.bmm(energy.softmax(1).transpose(1, 2), values)[:, 0]
        sums = gates + self.recurrent(output)
        write, keep, show = sums[:, : 3 * size].sigmoid().chunk(3, 1)
        candidate = torch.maximum(*(sums[:, 3 * size :] + self.context(context)).chunk(2, 1))
        cell = keep * cell + write * candidate
        return show * cell.tanh(), cell

    def step(self, previous: torch.Tensor, state: _Pair, memory: _Pair) -> tuple[Any, _Pair]:
        state = self.advance(self.word(self.embed(previous)), state, memory)
        return self.classifier(state[0]).float().log_softmax(1), state

    def cross_entropy(self, features: torch.Tensor, tokens: torch.Tensor) -> torch.Tensor:
        (state, memory), outputs = self.encode(features), []
        previous = functional.pad(tokens[:, :-1], (1, 0), value=START)
        for gates in self.word(self.embed(previous)).unbind(1):
            state = self.advance(gates, state, memory)
            outputs.append(state[0])
        logits = self.classifier(functional.dropout(torch.stack(outputs, 1), DROPOUT))
        return functional.cross_entropy(
            logits.flatten(0, 1), tokens.flatten(), ignore_index=PAD, reduction="sum"
        ) / len(tokens)

    def write(self, features: torch.Tensor, *, greedy: bool) -> _Pair:
        """The tokens, and each sentence's log-probability."""
        state, memory = self.encode(features)
        token, total = torch.full([len(features)], START), torch.zeros(len(features))
        tokens: list[torch.Tensor] = []
        alive = torch.ones(len(features), dtype=torch.bool)
        while len(tokens) < MAX_WORDS and alive.any():
            scores, state = self.step(token, state, memory)
            if greedy:
                token = scores.argmax(1) * alive
            else:  # Several times quicker than torch.multinomial.
                shares = scores.detach().exp().cumsum(1)
                token = (
                    torch.searchsorted(shares, torch.rand(len(shares), 1) * shares[:, -1:])[:, 0]
                    * alive
                )
            total = total + scores.gather(1, token[:, None])[:, 0] * alive
            tokens.append(token)
            alive = alive & (token != END)
        return torch.stack(tokens, 1), total

    def beam_search(self, features: torch.Tensor) -> torch.Tensor:
        batch, size = len(features), self.classifier.out_features
        state, memory = (
            tuple(x.repeat_interleave(BEAM_SIZE, 0) for x in pair) for pair in self.encode(features)
        )
        tokens = torch.full([batch * BEAM_SIZE, 1], START)
        total = torch.tensor([0.0] + [-1e9] * (BEAM_SIZE - 1)).repeat(batch)
        finished = torch.zeros(len(total), dtype=torch.bool)
        rest = torch.full([size], -1e9).index_fill(0, torch.tensor(PAD), 0)
        while tokens.shape[1] <= MAX_WORDS and not finished.all():
            scores, state = self.step(tokens[:, -1], state, memory)
            scores[finished] = rest
            total, best = scores.add_(total[:, None]).view(batch, -1).topk(BEAM_SIZE)
            parent = (best // size + BEAM_SIZE * torch.arange(batch)[:, None]).flatten()
            total, token = total.flatten(), best.flatten() % size
            tokens = torch.cat([tokens[parent], token[:, None]], 1)
            state, finished = (
                (state[0][parent], state[1][parent]),
                finished[parent] | (token == END),
            )
        return tokens[::BEAM_SIZE, 1:]


def _precision(work: Work) -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=work.bfloat16)


def _batches(work: Work) -> list[_Pair]:
    return [
        (torch.tensor(features), torch.tensor(tokens).long()) for features, tokens in work.batches()
    ]


def _training(work: Work, objective: Callable[..., _Pair]) -> Callable[[], float]:
    model, batches = Att2in(work), _batches(work)
    optimizer = torch.optim.Adam(model.parameters(), LEARNING_RATE, fused=True)

    def step(batch: _Pair) -> float:
        optimizer.zero_grad()
        with _precision(work):
            loss, figure = objective(model, *batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 10.0)
        optimizer.step()
        return figure.item()

    return lambda: float(np.mean(list(map(step, batches))))


def xe_step(work: Work) -> Callable[[], float]:
    return _training(work, lambda model, *batch: (model.cross_entropy(*batch),) * 2)


def scst_step(work: Work) -> Callable[[], float]:
    def objective(model: Att2in, features: torch.Tensor, tokens: torch.Tensor) -> _Pair:
        with torch.no_grad():
            greedy, _ = model.write(features, greedy=True)
        torch.clear_autocast_cache()  # Or the weights' casts would be reused without a gradient.
        sampled, log_probability = model.write(features, greedy=False)
        rewards = coco.rewards([*sampled.tolist(), *greedy.tolist()], tokens.tolist() * 2)
        reward, baseline = torch.tensor(rewards).float().chunk(2)
        return ((baseline - reward) * log_probability).mean(), (sampled > END).sum(1).float().mean()

    return _training(work, objective)


def beam_search(work: Work) -> Callable[[], float]:
    model, batches = Att2in(work.fitted()), _batches(work)

    def run() -> float:
        with torch.no_grad(), _precision(work):
            return np.mean([(model.beam_search(features) > END).sum(1) for features, _ in batches])

    return run


def extract(work: Work) -> Callable[[], float]:
    dtype = torch.bfloat16 if work.bfloat16 else torch.float32
    model = siglip.ImageTower().to(dtype)
    return siglip.extraction(work, lambda batch: model(batch.to(dtype)).float())


def matrix_product(work: Work) -> Callable[[], float]:
    matrix = torch.randn([protocol.MATRIX] * 2, dtype=torch.bfloat16 if work.bfloat16 else None)
    return lambda: len(matrix @ matrix)


if __name__ == "__main__":
    jobs = (xe_step, scst_step, beam_search, extract, matrix_product)
    protocol.serve({job.__name__: job for job in jobs})
