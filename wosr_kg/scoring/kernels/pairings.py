"""Limits on the best one-to-one sum of a matrix, which leave only the most tangled ones to SciPy.

A call to SciPy takes twice as long as settling a usual pairing's clashes here, and holds up other threads.
"""

from typing import NamedTuple

import numpy as np

from wosr_kg.scoring.arrays import Floats, Ids
from wosr_kg.scoring.kernels.compiled import helper, signed, unsigned

_LEAST_RAISE = 1e-14  # of a price, so that of two equal options the free one is taken
_MOVES_EACH = 10  # after that many for each bidder, the limits must do, or SciPy is asked


class Market(NamedTuple):
    """Room to work in, with a cell for each option."""

    price: Floats
    holder: Ids  # or -1
    worth: Floats  # of the best chain of moves found that ends in taking it
    before: Ids  # the option that is given up in that last move, or -1
    raised: Floats  # its price once a chain has passed through it, and until then the same as `price`
    waiting: Ids  # bidders that hold none


class Offers(NamedTuple):
    """How to read a matrix as the value of each option to each bidder."""

    start: int  # among the cells
    bidders: int
    options: int
    bidder_step: int
    option_step: int


@helper
def empty_market(options: int) -> Market:
    holder, before = np.empty(options, np.int32), np.empty(options, np.int32)
    return Market(
        np.empty(options), holder, np.empty(options), before, np.empty(options), np.empty_like(holder)
    )


@helper
def _value(cells: Floats, offers: Offers, bidder: int, option: int) -> float:
    return float(cells[unsigned(offers.start + bidder * offers.bidder_step + option * offers.option_step)])


@helper
def _best_bits(cells: Floats, offers: Offers, bidder: int) -> int:
    """Floats that are not negative order as their bits do, and a loop over integers is vectorised."""
    best = 0
    for option in range(offers.options):
        best = max(best, signed(np.float64(_value(cells, offers, bidder, option)).view(np.int64)))
    return best


@helper
def best_matches(cells: Floats, offers: Offers) -> float:
    """The sum if any number of bidders may have the same option."""
    total = 0.0
    for bidder in range(offers.bidders):
        total += np.int64(_best_bits(cells, offers, bidder)).view(np.float64)
    return total


@helper
def _seat(bidder: int, cells: Floats, offers: Offers, market: Market) -> int:
    """Give a bidder an option by the best chain of moves, in which each takes what the next one held.

    Prices then rise until no one would rather have another. It gives the number of moves that it tried.
    """
    price, holder, worth, before, raised, _ = market
    options, mover, vacated, so_far, moves = offers.options, bidder, -1, 0.0, 0
    for option in range(options):
        worth[option], raised[option] = -np.inf, price[option]
    while True:
        best, chosen, moves = -np.inf, 0, moves + 1
        for option in range(options):
            own = _value(cells, offers, mover, option) - raised[option] + so_far
            before[option] = vacated if own > worth[option] else before[option]
            own = worth[option] = own if own > worth[option] else worth[option]
            chosen = signed(option) if own > best else chosen
            best = own if own > best else best
        if holder[chosen] < 0:
            break
        mover, vacated = signed(holder[chosen]), chosen
        so_far = best - _value(cells, offers, mover, chosen) + price[chosen]
        price[chosen], worth[chosen], raised[chosen] = price[chosen] + best, -np.inf, np.inf

    for option in range(options if moves > 1 else 0):
        price[option] -= best if raised[option] == np.inf else 0.0
    price[chosen] += _LEAST_RAISE
    while before[chosen] >= 0:
        holder[chosen], chosen = holder[before[chosen]], signed(before[chosen])
    holder[chosen] = bidder
    return moves


@helper
def _first_choices(cells: Floats, offers: Offers, market: Market) -> int:
    """Give each bidder its best option, if that is free. The others are left waiting, and counted."""
    count = 0
    for option in range(offers.options):
        market.price[option], market.holder[option] = 0.0, -1
    for bidder in range(offers.bidders):
        best, chosen = _best_bits(cells, offers, bidder), -1
        for option in range(offers.options):
            same = signed(np.float64(_value(cells, offers, bidder, option)).view(np.int64)) == best
            chosen = max(chosen, option if same & (market.holder[option] < 0) else -1)
        if chosen >= 0:
            market.holder[chosen], market.price[chosen] = bidder, _LEAST_RAISE
        else:
            market.waiting[count], count = bidder, count + 1
    return count


@helper
def pairing_limits(cells: Floats, offers: Offers, market: Market) -> tuple[float, float]:
    """There must be no fewer options than bidders. The limits are equal if every bidder was seated.

    One that was not can add at most what its best option is worth beyond the price.
    """
    waiting, moves = _first_choices(cells, offers, market), 0
    while waiting and moves < _MOVES_EACH * offers.bidders:
        waiting -= 1
        moves += _seat(signed(market.waiting[waiting]), cells, offers, market)

    lower = 0.0
    for option in range(offers.options):
        if market.holder[option] >= 0:
            lower += _value(cells, offers, signed(market.holder[option]), option)
    upper = lower
    for index in range(waiting):
        bidder, best = signed(market.waiting[index]), 0.0
        for option in range(offers.options):
            best = max(best, _value(cells, offers, bidder, option) - market.price[option])
        upper += best + _LEAST_RAISE * offers.bidders
    return lower, upper
