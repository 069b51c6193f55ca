"""The trajectory paper's eight encoders: {GRU, LSTM} x {one way, both ways} x {attention or none} (its section 3)."""

import torch
from torch import Tensor, nn

from searoom.conf.forecasting import TrackFitting


def encoder_name(fitting: TrackFitting) -> str:
    return "MHA-" * fitting.attention + "Bi" * fitting.bidirectional + fitting.cell.upper()


class Encoder(nn.Module):
    """From a window shaped (ship, step, feature) to one vector for each ship."""

    def __init__(self, features: int, fitting: TrackFitting) -> None:
        super().__init__()
        hidden = fitting.hidden
        cell = nn.GRU if fitting.cell == "gru" else nn.LSTM
        self.recurrent = cell(features, hidden, bidirectional=fitting.bidirectional)
        directions = 1 + fitting.bidirectional
        self.direction_weights = nn.Parameter(torch.full((directions, hidden), 1 / directions))
        self.attention = nn.MultiheadAttention(hidden, fitting.heads) if fitting.attention else None
        self.feed_forward = nn.Sequential(nn.Linear(hidden, hidden), nn.ReLU())

    def forward(self, steps: Tensor) -> Tensor:
        outputs, _ = self.recurrent(steps.transpose(0, 1))
        joined = (outputs.unflatten(-1, self.direction_weights.shape) * self.direction_weights).sum(-2)
        last = joined[-1:]
        if self.attention is not None:
            # Only the last step's output is read, so the other steps' queries would be wasted.
            last = last + self.attention(last, joined, joined, need_weights=False)[0]
        encoded: Tensor = self.feed_forward(last[0])
        return encoded
