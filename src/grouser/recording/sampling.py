"""The kernel that turns the taps' readings at each tick into evenly spaced samples.

Rates pass through a Blackman window six samples long. Its response reaches zero at half the sample rate and
stays below -58 dB beyond, so the tooth frequency cannot alias; being positive, it never rings or overshoots.
"""

import math

import numpy as np

from grouser.numerics.compiling import inline, kernel
from grouser.numerics.intrinsics import part, peek, poke
from grouser.numerics.structs import Array, Constants, Number, Rows, State

HALF_WINDOW = 3  # samples


class Address(Constants):
    value: int


class HeldTap(Constants):
    column: int


class SamplerState(State):
    time: float  # s, of the last reading
    rates_time: float  # s, of the last reading of the rates, which may have come between two ticks
    peak_samples: int  # the number that have been given peaks


class Sampler(Constants):
    addresses: Rows[Address]  # sampled taps, then rates, then peaks
    held: Rows[HeldTap]  # the sampled taps that are not interpolated
    sampled_count: int
    rate_count: int
    interval: float  # s between samples
    readings: Rows[Number]  # at the last tick
    changes: Rows[Number]  # since the tick before
    # A ring of samples, each a row with a column for each tap. The rates are still to be divided by `weights`.
    samples: Rows[Number]
    weights: Rows[Number]
    state: SamplerState


@inline
def window(offset: float) -> float:
    """Give the window's weight at an `offset` from its middle, in samples."""
    cosine = math.cos(math.pi * offset / HALF_WINDOW)
    return (1.0 + cosine) * (0.34 + 0.16 * cosine) if abs(offset) < HALF_WINDOW else 0.0


def window_gain(frequencies: Array) -> Array:
    """Give the window's response at frequencies that are shares of the sample rate."""
    turns = 2 * HALF_WINDOW * frequencies
    terms = {0: 0.42, 1: 0.25, -1: 0.25, 2: 0.04, -2: 0.04}
    return np.asarray(sum(weight * np.sinc(turns - order) for order, weight in terms.items()) / terms[0])


@kernel
def take_reading(sampler: Sampler, time: float) -> None:
    start, end = sampler.state.time / sampler.interval, time / sampler.interval
    if end <= start:
        return
    sampler.state.time = time
    width, ring = len(sampler.addresses), len(sampler.weights)
    first_rate, first_peak = sampler.sampled_count, sampler.sampled_count + sampler.rate_count
    readings, changes = sampler.readings, sampler.changes
    for tap in range(width):
        reading = peek(sampler.addresses[tap].value)
        changes[tap].value = reading - readings[tap].value
        readings[tap].value = reading
    for held in sampler.held:
        changes[held.column].value = 0.0

    for sample in range(math.floor(start + 1e-9) + 1, math.floor(end + 1e-9) + 1):
        row, back = part(sampler.samples, sample % ring * width, width), (end - sample) / (end - start)
        for tap in range(first_rate):
            row[tap].value = readings[tap].value - back * changes[tap].value

    # A tick that is longer than a sample gives its peaks to each sample that would otherwise have none.
    nearest = spread_rates(sampler, time)
    for sample in range(min(sampler.state.peak_samples, nearest), nearest + 1):
        row = part(sampler.samples, sample % ring * width, width)
        for tap in range(first_peak, width):
            row[tap].value = max(row[tap].value, readings[tap].value)
    sampler.state.peak_samples = nearest + 1
    for tap in range(first_peak, width):
        poke(sampler.addresses[tap].value, 0.0)


@inline
def spread_rates(sampler: Sampler, time: float) -> int:
    """Add the rates' `changes` since their last reading to the samples in reach, and return the nearest of those."""
    width, ring = len(sampler.addresses), len(sampler.weights)
    first_rate, first_peak = sampler.sampled_count, sampler.sampled_count + sampler.rate_count
    earlier, sampler.state.rates_time = sampler.state.rates_time, time
    middle, duration = 0.5 * (earlier / sampler.interval + time / sampler.interval), time - earlier
    changes = sampler.changes
    for sample in range(max(0, math.floor(middle) + 1 - HALF_WINDOW), math.floor(middle) + 1 + HALF_WINDOW):
        row, weight = part(sampler.samples, sample % ring * width, width), window(middle - sample)
        sampler.weights[sample % ring].value += weight * duration
        for tap in range(first_rate, first_peak):
            row[tap].value += weight * changes[tap].value
    return math.floor(middle + 0.5)
