"""The fusion network. Every place shares its weights, and hears of the others through their sum."""

import io
import warnings
from collections.abc import Mapping
from typing import Protocol

import onnx
import torch
from torch import Tensor, nn
from torch.nn.functional import relu

from edge.fusion.network.observer import STEP_INPUTS
from edge.fusion.network.scoring import OUTPUT_STEPS
from edge.lab.graphs import OPSET
from edge.units import TICK_STEPS

STEP_WIDTH, HIDDEN, POOLED, NOTE = 48, 96, 32, 24
# A short note of each of so many past ticks is kept as it was, for exact starts and ends.
NOTES = 4
STATE_WIDTHS = (HIDDEN, HIDDEN, NOTES * NOTE)
OUTPUTS = ("log_odds", "belongs", "next_state")


class Flow(Protocol):
    """How rows relate: in training they are many ticks of many scenes, and on the box one tick."""

    def others(self, rows: Tensor) -> Tensor:
        """For each row, the sum of the other places at that moment."""

    def recur(self, layer: "Memory", rows: Tensor) -> Tensor: ...

    def earlier(self, notes: Tensor) -> Tensor:
        """The place's last NOTES notes, the newest first."""


class Memory(nn.Module):
    """A gated recurrent unit, taken apart so that a flow can step it. Its state stays within 1."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.new, self.old = nn.Linear(width, 3 * HIDDEN), nn.Linear(HIDDEN, 3 * HIDDEN, bias=False)
        # Some units start with a memory of one tick, and some of many seconds.
        self.new.bias.data[HIDDEN : 2 * HIDDEN] = torch.linspace(-1, 4, HIDDEN)

    def forward(self, new: Tensor, state: Tensor) -> Tensor:
        """`new` is the tick's input, after `self.new`."""
        gates, fresh = new.split([2 * HIDDEN, HIDDEN], 1)
        old_gates, recalled = self.old(state).split([2 * HIDDEN, HIDDEN], 1)
        reset, keep = torch.sigmoid(gates + old_gates).split(HIDDEN, 1)
        return torch.lerp(torch.tanh(torch.addcmul(fresh, reset, recalled)), state, keep)


class Network(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, widths: Mapping[str, int]) -> None:
        super().__init__()
        self.widths = dict(widths)
        stepped = sum(widths[name] for name in STEP_INPUTS)
        self.register_buffer("mean", torch.zeros(total := sum(widths.values())))
        self.register_buffer("spread", torch.ones(total))
        self.step = nn.Linear(stepped // TICK_STEPS, STEP_WIDTH)
        self.context = nn.Linear(total - stepped, STEP_WIDTH)
        self.tick = nn.Linear(TICK_STEPS * STEP_WIDTH + total - stepped, HIDDEN)
        self.tell, self.retell = nn.Linear(HIDDEN, POOLED), nn.Linear(HIDDEN, POOLED)
        self.first, self.second = Memory(HIDDEN + POOLED), Memory(HIDDEN + POOLED + NOTE)
        self.note = nn.Linear(2 * HIDDEN + POOLED, NOTE)
        self.judge = nn.Linear(2 * HIDDEN + POOLED + (NOTES + 1) * NOTE, HIDDEN)
        self.say = nn.Linear(HIDDEN, OUTPUT_STEPS + 1)

    def forward(self, inputs: Tensor, flow: Flow) -> tuple[Tensor, Tensor]:
        """Log-odds that a place speaks in each recent step, and that it is a participant."""
        parts = ((inputs - self.mean) / self.spread).split([*self.widths.values()], 1)
        named = dict(zip(self.widths, parts, strict=True))
        steps = torch.cat(
            [named.pop(n).reshape(-1, self.widths[n] // TICK_STEPS) for n in STEP_INPUTS], 1
        )
        slow = torch.cat([*named.values()], 1)
        steps = self.step(steps).reshape(-1, TICK_STEPS, STEP_WIDTH) + self.context(slow)[:, None]
        own = relu(self.tick(torch.cat([relu(steps).flatten(1), slow], 1)))
        now = torch.cat([own, torch.log(1 + flow.others(relu(self.tell(own))).abs())], 1)
        first = flow.recur(self.first, self.first.new(now))
        note = torch.tanh(self.note(torch.cat([now, first], 1)))
        company = torch.log(1 + flow.others(relu(self.retell(first))).abs())
        known = torch.cat([first, company, note], 1)
        second = flow.recur(self.second, self.second.new(known))
        said = self.say(relu(self.judge(torch.cat([known, second, flow.earlier(note)], 1))))
        log_odds, belongs = said.split([OUTPUT_STEPS, 1], 1)
        return log_odds, belongs


class _OneTick:
    def __init__(self, state: Tensor) -> None:
        self._before: list[Tensor] = list(state.split(STATE_WIDTHS, 1))
        self.after: list[Tensor] = []

    def others(self, rows: Tensor) -> Tensor:
        return rows.sum(0, keepdim=True) - rows

    def recur(self, layer: Memory, rows: Tensor) -> Tensor:
        self.after.append(layer(rows, self._before.pop(0)))
        return self.after[-1]

    def earlier(self, notes: Tensor) -> Tensor:
        self.after += [notes, self._before[0][:, :-NOTE]]
        return self._before[0]


class Live(nn.Module):
    """The network as the box calls it: one tick's named inputs and the state in, OUTPUTS out."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        self.widths = {**network.widths, "state": sum(STATE_WIDTHS)}

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        flow = _OneTick(inputs[-1])
        log_odds, belongs = self.network(torch.cat(inputs[:-1], 1), flow)
        return log_odds, belongs, torch.cat(flow.after, 1)

    def export(self) -> bytes:
        graph = io.BytesIO()
        # The newer exporter would need onnxscript as well.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            torch.onnx.export(
                self,
                tuple(torch.zeros(2, width) for width in self.widths.values()),
                graph,  # type: ignore[arg-type]
                input_names=[*self.widths],
                output_names=[*OUTPUTS],
                dynamic_axes={name: {0: "n"} for name in (*self.widths, *OUTPUTS)},
                opset_version=OPSET,
                dynamo=False,
                do_constant_folding=False,  # so that each weight keeps its name
            )
        return graph.getvalue()


def load_network(graph: bytes, widths: Mapping[str, int]) -> Network:
    """From a graph that `Live.export` wrote."""
    live = Live(Network(widths))
    stored = onnx.load_from_string(graph).graph.initializer
    live.load_state_dict({t.name: torch.tensor(onnx.numpy_helper.to_array(t)) for t in stored})
    return live.network
