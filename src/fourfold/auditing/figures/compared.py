"""One attribute or crossing with its rates and its reference: the start of every figure."""

from dataclasses import dataclass

from fourfold.spec import Spec
from fourfold.stats.rates import GroupRates, group_rates, reference_index
from fourfold.tally import Floats, Group, Slicing, Tally


@dataclass(frozen=True)
class Compared:
    slicing: Slicing
    rates: GroupRates
    sizes: Floats
    reference: int

    @classmethod
    def of(cls, slicing: Slicing, spec: Spec) -> "Compared":
        reference = reference_index(slicing, spec) if slicing.attributes else 0
        return cls(slicing, group_rates(slicing), slicing.sizes, reference)

    @property
    def others(self) -> list[int]:
        return [at for at in range(len(self.sizes)) if at != self.reference]

    def pair(self, at: int) -> dict[str, Group]:
        """The `group` and `reference` of a row."""
        return {"group": self.slicing.groups[at], "reference": self.slicing.groups[self.reference]}


def compare_all(tally: Tally, spec: Spec) -> list[Compared]:
    """Everyone, each attribute, then their crossing if anybody is known on all of them."""
    slicings = (tally.slice(attributes) for attributes in ((), *spec.slicings))
    return [Compared.of(slicing, spec) for slicing in slicings if slicing.groups]
