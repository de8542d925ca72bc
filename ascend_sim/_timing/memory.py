"""How much of a launch's traffic the L2 cache serves, and how long the rest takes in HBM."""

from collections.abc import Sequence
from dataclasses import dataclass

from ascend_sim._base.soc import Soc


@dataclass(frozen=True)
class TensorTraffic:
    """Bytes moved to and from one tensor by all the cores."""

    size: int
    is_workspace: bool
    loaded: int
    stored: int
    fetched: int
    """What the loads take from memory, in whole transactions."""
    lines: int
    """The bytes of the L2 lines that loads and stores touch. L2 serves a line at a time."""
    bypassed: int
    near_rereads: int
    """Of a sample of loads, those that a core repeated within its share of L2."""
    far_rereads: int

    @property
    def first_reads(self) -> int:
        """The loads that nothing in the launch has brought into L2 before."""
        return 0 if self.is_workspace else min(self.loaded, self.size)

    @property
    def footprint(self) -> int:
        """The bytes that take room in L2."""
        return min(max(self.loaded - self.bypassed, self.stored), self.size)

    def missed(self, resident: float) -> float:
        """Return the bytes read from HBM, if L2 starts with a share `resident` of the tensor."""
        if self.loaded == 0:
            return 0.0
        cached_share = 1 - self.bypassed / self.loaded
        far_share = self.far_rereads / (self.near_rereads + self.far_rereads or 1)
        hits = self.first_reads * resident + (self.loaded - self.first_reads) * (1 - far_share)
        return (self.loaded - hits * cached_share) * self.fetched / self.loaded


@dataclass(frozen=True)
class MemoryDemand:
    """The least time that the shared memory system needs for a launch."""

    hbm_bytes: float
    hbm_us: float
    l2_us: float

    @property
    def time_us(self) -> float:
        return max(self.hbm_us, self.l2_us)


def demand_of(soc: Soc, tensors: Sequence[TensorTraffic], *, is_warm: bool) -> MemoryDemand:
    """Model L2 as a write-back cache that evicts what was used longest ago."""
    footprint = sum(tensor.footprint for tensor in tensors)
    fits = footprint <= soc.l2_bytes
    # A relaunch streams through the same bytes in the same order, so it hits on all or none.
    read = sum(tensor.missed(float(is_warm and fits)) for tensor in tensors)
    written = sum(min(tensor.stored, tensor.size) for tensor in tensors)
    # What a cold launch leaves dirty, a warm one has to evict from the launch before.
    left_dirty = 0.0 if is_warm or fits else soc.l2_bytes / footprint
    written_back = 0.0 if fits else written * (1 - left_dirty)
    hits = max(sum(tensor.fetched for tensor in tensors) - read, 0.0)
    hbm_ns = (read + written_back * soc.costs.write_back_cost) / soc.costs.hbm_gbps
    return MemoryDemand(
        hbm_bytes=read + written_back,
        # Hits and misses return to the cores on the same path, one after the other.
        hbm_us=(hbm_ns + hits / soc.costs.l2_gbps * (read > 0)) / 1000,
        l2_us=sum(tensor.lines for tensor in tensors) / soc.costs.l2_gbps / 1000,
    )
