"""What a probe requires of the universe. That alone decides what a fit computes, and which parameters it has."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Requirements:
    """Distances and H(z) are always computed. Combine the constants below with `|` to ask for more."""

    sound_horizon: bool = False  # r_d, which is free unless `recombination` computes it
    baryons: bool = False  # ombh2 is free, and omega_b follows from it
    matter: bool = False  # omega_m is defined, for which the history is followed into the era of matter
    recombination: bool = False  # the history is followed to recombination, and includes radiation
    cmb: bool = False  # the data measure the matter at recombination, and the primordial spectrum is known
    growth_rate: bool = False  # f
    growth_amplitude: bool = False  # sigma8, and with it f sigma8

    def __or__(self, other: "Requirements") -> "Requirements":
        return Requirements(**{name: needed or getattr(other, name) for name, needed in vars(self).items()})

    def include(self, other: "Requirements") -> bool:
        return (self | other) == self


DISTANCES = Requirements()
SOUND_HORIZON = Requirements(sound_horizon=True)
BARYONS = Requirements(baryons=True)
MATTER = Requirements(matter=True)
RECOMBINATION = Requirements(recombination=True) | BARYONS | MATTER
CMB = Requirements(cmb=True) | RECOMBINATION
GROWTH_RATE = Requirements(growth_rate=True) | MATTER
GROWTH_AMPLITUDE = Requirements(growth_amplitude=True) | GROWTH_RATE
