"""Learning coordinates: each stage is added to the dense network, and kept if the evidence pays."""

import math
from dataclasses import replace

import numpy as np

from rbfront.network.coordinates import Coordinates
from rbfront.tuning.clock import Clock
from rbfront.tuning.dense import groups as make
from rbfront.tuning.dense.bending import Bender, even_warps
from rbfront.tuning.dense.blocks import blocks_of
from rbfront.tuning.dense.descent import Groups, Hypothesis, descend
from rbfront.tuning.dense.inducing import Process
from rbfront.tuning.dense.likelihood import Likelihood
from rbfront.tuning.dense.screening import MOST_INPUTS, few_inputs
from rbfront.tuning.hints import Hints
from rbfront.tuning.samples import FEWEST_LEVELS, Samples

GLANCED_ROWS = 448
_NOISY_BLOCK, _BLOCK, _CLEAN_BLOCK = 168, 224, 340  # Rows. Exact data loses more by being cut.
_MOST_ROWS, _MOST_CELLS = 2048, 65_536
_CLEAN, _SMOOTH = 0.003, 0.05  # Leave-one-out losses
_WORTH = 4.0  # What a stage must gain, as Laplace's evidence is rough and simple is better
_DECISIVE = 4.0  # A gain for each value, which makes the typical error e^2 times smaller
_CHANCE = 12.0  # What an input can seem to explain, in noise variances, over the log of their count
_WIDEST_MAP, _HIGHEST_RANK = 24, 4
_DEGREE, _MOST_SPLINE_TERMS = 8, 160


class Learner:
    """Each method returns the most probable hypothesis so far."""

    def __init__(self, samples: Samples, hints: Hints, clock: Clock) -> None:
        self._hints, self._clock, self._classes = hints, clock, not samples.loss.has_noise
        targets = Coordinates(unwarps=hints.unwarps).sums_for(samples.targets)
        if self._classes:
            targets = targets - samples.mean(targets)[:, None]
        self._samples = replace(samples, targets=targets)
        # Bending a target centres it, which would add a bias. A pile of zeros would draw the pole.
        piled = (targets == targets.min(axis=1, keepdims=True)).mean(
            axis=1
        ) > 0.25 + 1 / samples.n_rows
        self._free_targets = hints.free_targets & (samples.trend != "none") & ~piled
        self._even = Bender(samples.inputs[:, :4096], samples.inputs, samples.warpable).even()

    def evened(self, read: tuple[int, ...] = ()) -> Coordinates:
        """Coordinates for which nothing is fitted."""
        bends = even_warps(self._samples)
        return Coordinates(
            read, tuple(bends[k] for k in read or range(len(bends))), unwarps=self._hints.unwarps
        )

    def glance(self) -> Hypothesis | None:
        """A radius for each input, from a few rows."""
        samples, few = self._samples, few_inputs(self._samples)
        read = np.arange(samples.n_inputs)
        if len(read) > MOST_INPUTS:
            if few is None:
                return None
            read = few
        rows = blocks_of(np.zeros((1, min(samples.n_rows, GLANCED_ROWS))), _BLOCK)
        groups = self._first_groups(len(read))
        if few is not None and len(few) < len(read):
            groups["relevance"] = groups["relevance"].starting(2.0 * np.isin(read, few) - 1)
        if self._even[read].any():
            groups["bends"] = make.held(self._even[read])
        return self._fit(Likelihood(samples, rows, self._free_targets, read), groups)

    def widened(self, glance: Hypothesis) -> Hypothesis:
        """The same from more rows, in blocks of neighbours, unless narrow units do better."""
        samples, likelihood, best = self._samples, glance.evaluation.likelihood, glance
        d, n_rows = len(likelihood.read), samples.n_rows
        if likelihood.rows.shape != (1, n_rows):
            size = _CLEAN_BLOCK if glance.left_out_loss < _CLEAN else _BLOCK
            size = _NOISY_BLOCK if glance.left_out_loss > _SMOOTH else size
            n_rows = min(
                max(min(_MOST_ROWS * _BLOCK // size, _MOST_ROWS, _MOST_CELLS // d), 4 * size),
                n_rows,
            )
            points = glance.evaluation.covariance.metric @ glance.bends.bent(
                samples.inputs[:, :n_rows]
            )
            # Neighbours tend to be of one class, and a block of one class teaches nothing.
            rows = blocks_of(0 * points if self._classes else points, size)
            likelihood = Likelihood(samples, rows, self._free_targets, likelihood.read)
            if not (wider := self._fit(likelihood, glance.groups)):
                return glance
            best = wider
        if best.left_out_loss > _CLEAN and may_ripple(n_rows, d) and "noise" in best.groups:
            # To wide units, fine detail looks like noise, and no gradient leads to it.
            narrow = make.narrowed(best.groups | self._first_groups(d), n_rows)
            best = self._try(likelihood, narrow, best, _WORTH)
        return best

    def pruned(self, best: Hypothesis) -> Hypothesis:
        """Drop the inputs that explain little more than chance would: boldly, then with care."""
        n_inputs = self._samples.n_inputs
        for chance in (_CHANCE, _CHANCE / 5):
            while True:
                evaluation, likelihood = best.evaluation, best.evaluation.likelihood
                explained = (evaluation.slopes() ** 2).mean(axis=1) * likelihood.rows.size
                noise = (evaluation.left_out() ** 2).mean() / math.sqrt(len(evaluation.variances))
                bar = min(chance * math.log(n_inputs + 2) * noise, explained.max())
                kept = np.flatnonzero(~(explained < bar))
                if len(kept) == len(explained):
                    return best
                # Picking some inputs out of many has a cost of its own.
                new, old = (2 * math.log(math.comb(n_inputs, len(k))) for k in (kept, explained))
                groups = make.of_inputs(best.groups, kept)
                if (
                    fewer := self._try(likelihood.of_inputs(kept), groups, best, new - old)
                ) is best:
                    break
                best = fewer
        return best

    def warped(self, plain: Hypothesis) -> Hypothesis:
        """Add bends and a map. On a coarse grid, the rows cannot show what those do in between."""
        levels = self._samples.n_levels[plain.evaluation.likelihood.read]
        if np.mean((levels > 2) & (levels < FEWEST_LEVELS)) >= 0.5:
            bent = self.bent(plain, bool(self._free_targets.any()))
            if bent and bent_targets_pay(bent, plain, share=0.0):
                return bent
            bent = self.bent(plain, False)
            return bent if bent and bent.cost + _WORTH < plain.cost else plain
        best = self._mapped(plain, self.bent(plain, bool(self._free_targets.any())))
        if "target_bends" in best.groups and not bent_targets_pay(best, plain):
            return self._mapped(plain, self.bent(plain, False))
        return best

    def finished(self, best: Hypothesis) -> Process:
        """Let any map stand alone, which drops dimensions. Then hold the bends, and add splines."""
        if "map" in best.groups:
            alone = self._fit(best.evaluation.likelihood, make.with_map_alone(best.groups))
            if alone and (
                alone.cost < best.cost + _WORTH
                or alone.left_out_loss < min(best.left_out_loss, _CLEAN)
            ):
                best = alone
        old, coordinates = best.evaluation.likelihood, self.coordinates(best)
        degree = min(_DEGREE, _MOST_SPLINE_TERMS // len(old.read))
        bent = self._samples.bent(replace(coordinates, unwarps=best.bends.unwarps))
        likelihood = Likelihood(bent, old.rows, self._free_targets, degree=degree)
        groups = {name: group for name, group in best.groups.items() if "bends" not in name}
        if not (held := descend(likelihood, groups, self._clock)):
            return self.process(best)
        groups = held.groups | {"splines": make.splines(len(old.read), degree)}
        last = self._try(likelihood, groups, held, 1.5 * _WORTH) if degree > 2 else held
        if last is not held:
            coordinates = replace(coordinates, splines=last.groups["splines"].values)
        # The last fits saw only the bent targets.
        change = np.var(last.evaluation.left_out()) / (np.var(best.evaluation.left_out()) + 1e-300)
        return Process.of(
            coordinates, last.evaluation.covariance, self._samples, best.left_out_loss * change
        )

    def process(self, best: Hypothesis) -> Process:
        parts = best.evaluation.covariance, self._samples, best.left_out_loss
        return Process.of(self.coordinates(best), *parts)

    def coordinates(self, best: Hypothesis) -> Coordinates:
        """Its bends, but for those that the error hides, and any unwarps that the caller fixed."""
        evaluation, coordinates, fixed = best.evaluation, best.bends, self._hints.unwarps
        if bent := evaluation.bent_inputs:
            least = min(2 * float(np.std(evaluation.left_out())), 0.5) + 2e-4
            coordinates = replace(
                coordinates, bends=evaluation.likelihood.input_bender.warps(bent, least)
            )
        pairs = zip(coordinates.unwarps or fixed, fixed or coordinates.unwarps, strict=True)
        return replace(coordinates, unwarps=tuple(a if b.is_identity else b for a, b in pairs))

    def _first_groups(self, n_inputs: int) -> Groups:
        groups = (
            make.for_classes(n_inputs)
            if self._classes
            else make.for_values(n_inputs, self._hints.exact)
        )
        if self._samples.trend != "linear":
            del groups["trend"]
        return groups

    def _fit(
        self, likelihood: Likelihood, groups: Groups, to_beat: float = math.inf
    ) -> Hypothesis | None:
        return None if self._clock.expired else descend(likelihood, groups, self._clock, to_beat)

    def _try(
        self, likelihood: Likelihood, groups: Groups, rival: Hypothesis, margin: float
    ) -> Hypothesis:
        """The fit of `groups` if it beats its rival by the margin, and otherwise the rival."""
        fitted = self._fit(likelihood, groups, rival.cost - margin)
        return fitted if fitted and fitted.cost < rival.cost - margin else rival

    def bent(self, plain: Hypothesis, bend_targets: bool) -> Hypothesis | None:
        """The best of three starts: inputs spread evenly, as their logarithms, and as they are."""
        likelihood, hints = plain.evaluation.likelihood, self._hints
        even, straight = self._even[likelihood.read], np.zeros((self._samples.n_outputs, 1))
        logs = likelihood.input_bender.logarithmic(hints.input_zeros[likelihood.read])
        # What was learned of clean data in one set of coordinates says little of another.
        afresh = self._first_groups(len(even)) if plain.left_out_loss < _SMOOTH else plain.groups
        starts = [(plain.groups, even, straight)]
        if np.nan_to_num(logs).any():
            target_logs = np.nan_to_num(likelihood.target_bender.logarithmic(hints.target_zeros))
            starts.append((afresh, np.where(np.isnan(logs), even, logs), target_logs))
        if even.any():
            starts.append((afresh, 0 * even, straight))
        best = None
        for groups, inputs, targets in starts:
            groups = groups | make.bends(inputs, targets if bend_targets else None)
            fitted = self._fit(likelihood, groups, min(plain.cost, (best or plain).cost))
            if fitted and (not best or fitted.cost < best.cost):
                best = fitted
        return best

    def _mapped(self, plain: Hypothesis, bent: Hypothesis | None) -> Hypothesis:
        """On clean data, warps and a map can pay together where neither does alone."""
        best = bent if bent and bent.cost + _WORTH < plain.cost else plain
        likelihood, d = plain.evaluation.likelihood, len(plain.evaluation.likelihood.read)
        if not 1 < d <= _WIDEST_MAP:
            return best
        starts, parent = [best], None
        if bent and best is plain and plain.left_out_loss < _SMOOTH:
            starts.append(bent)
        for start in starts:
            if (mapped := self._try(likelihood, make.with_map(start, 1), best, _WORTH)) is not best:
                best, parent = mapped, start
        if parent and d > 2:
            rank = min(d - 1, _HIGHEST_RANK)
            best = self._try(likelihood, make.with_map(parent, rank), best, _WORTH)
        return best


def may_ripple(n_rows: int, n_inputs: int) -> bool:
    """Whether there are enough rows along each input to show more than a bend or two."""
    return bool(n_rows ** (1 / n_inputs) > 6)


def bent_targets_pay(bent: Hypothesis, plain: Hypothesis, share: float = 0.99) -> bool:
    """The evidence weighs errors on the warped scale, but they count on the caller's.

    So at most a `share` of that error may be left, unless the target spans so many decades that
    a few rows make up all of it. Tied values would feign that.
    """
    targets = plain.evaluation.likelihood.targets
    decades = plain.cost - bent.cost > _DECISIVE * targets.size
    untied = (np.diff(np.sort(targets), axis=1) > 0).mean() > 0.9
    return bool(bent.left_out_loss < share * plain.left_out_loss or (decades and untied))
