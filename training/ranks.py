"""The processes that train together: one alone, Horovod's, or those of torch.distributed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Ranks:
    rank: int = 0
    count: int = 1
    local_rank: int = 0

    def mean(self, tensor: Tensor) -> Tensor:
        """Over all ranks. Each must call this."""
        return tensor

    def device(self, choice: str) -> torch.device:
        """The rank's own GPU among those that Spark or the launcher lets it see, or else the CPU."""
        if choice == "cpu" or not torch.cuda.is_available():
            return torch.device("cpu")
        device = torch.device("cuda", self.local_rank % torch.cuda.device_count())
        torch.cuda.set_device(device)
        return device


class _HorovodRanks(Ranks):
    def mean(self, tensor: Tensor) -> Tensor:
        import horovod.torch as hvd

        # Built without NCCL, Horovod reduces only what is in main memory.
        reduced: Tensor = hvd.allreduce(tensor if hvd.nccl_built() else tensor.cpu(), op=hvd.Average)
        return reduced.to(tensor.device)

    def device(self, choice: str) -> torch.device:
        from horovod.spark.task import task_info

        assigned = task_info.get_available_devices()
        return Ranks(local_rank=int(assigned[0]) if assigned else self.local_rank).device(choice)


class _TorchRanks(Ranks):
    def mean(self, tensor: Tensor) -> Tensor:
        torch.distributed.all_reduce(tensor)
        return tensor / self.count


@contextmanager
def joined() -> Iterator[Ranks]:
    """Join the other ranks, if a launcher started this process."""
    if "HOROVOD_RANK" in os.environ:
        import horovod.torch as hvd

        hvd.init()
        yield _HorovodRanks(hvd.rank(), hvd.size(), hvd.local_rank())
    elif "TORCHELASTIC_RUN_ID" in os.environ:
        torch.distributed.init_process_group("cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo")
        try:
            yield _TorchRanks(*(int(os.environ[name]) for name in ("RANK", "WORLD_SIZE", "LOCAL_RANK")))
        finally:
            torch.distributed.destroy_process_group()
    else:
        yield Ranks()
