"""The dE/dx that each kind of particle is expected to have."""

from dataclasses import dataclass

import numpy as np

from .._format import Array

MASSES = {"e": 0.000511, "π": 0.13957, "K": 0.49368, "p": 0.93827}
"""In GeV/c²."""
RESOLUTION = 0.09
"""Of the dE/dx of a long track."""

_P2, _P3, _P4, _P5 = 10.632, 1.3279e-5, 1.8631, 1.9479
"""ALEPH's form of the Bethe-Bloch curve, for a gas of mostly neon. P4 is the power of 1/β."""
_STEEPNESSES = np.linspace(1.5, 3, 31)
_MINIMUM_AT = 3.6
"""The p / m of least ionisation."""
_SEPARATE_MOMENTA = (0.3, 0.7)
"""In GeV/c. Here most tracks are pions near their minimum, and the protons lie far above them."""
_LEAST_PROTON_DEDX = 2
"""There, in units of the minimum."""
_FEWEST_PROTONS = 10


@dataclass(frozen=True)
class Bands:
    """The Bethe-Bloch curve, with the two numbers that depend on the gain and on the thresholds of the readout."""

    minimum: float
    steepness: float = _P4

    @classmethod
    def fitted_to(cls, momenta: Array, dedx: Array) -> "Bands":
        """The pions give the minimum, and the protons and kaons the steepness. There is at least one track."""
        separate = (momenta > _SEPARATE_MOMENTA[0]) & (momenta < _SEPARATE_MOMENTA[1])
        if not separate.any():
            return cls(float(np.median(dedx / cls(1).dedx("π", momenta))))
        momenta, dedx = momenta[separate], dedx[separate]
        minimum = float(np.median(dedx / cls(1).dedx("π", momenta)))
        heavy = dedx > _LEAST_PROTON_DEDX * minimum
        if np.count_nonzero(heavy) < _FEWEST_PROTONS:
            return cls(minimum)
        choices = (cls(minimum, float(steepness)) for steepness in _STEEPNESSES)
        return max(choices, key=lambda bands: bands._heavy_tracks_near(momenta[heavy], dedx[heavy]))

    def dedx(self, particle: str, momenta: Array) -> Array:
        return np.asarray(self.minimum * self._curve(momenta / MASSES[particle]) / self._curve(np.array(_MINIMUM_AT)))

    def _curve(self, beta_gamma: Array) -> Array:
        beta_power = (beta_gamma / np.hypot(1, beta_gamma)) ** self.steepness
        return np.asarray((_P2 - beta_power - np.log(_P3 + beta_gamma**-_P5)) / beta_power)

    def _heavy_tracks_near(self, momenta: Array, dedx: Array) -> float:
        """A track counts less the further it is from a band, so that deuterons and the like do not pull."""
        pulls = np.log([dedx / self.dedx(particle, momenta) for particle in "Kp"]) / RESOLUTION
        return float(np.exp(-(pulls**2) / 2).sum())
