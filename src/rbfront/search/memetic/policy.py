"""The default search's policy: when it grows the front, breeds it, or stops.

Effort follows the evidence. Noisy data stops improving almost at once, and is left there. Clean
data goes on improving, and gets second-order steps and the whole budget.
"""

from dataclasses import dataclass, replace

from rbfront.search.base import Problem
from rbfront.search.memetic.schedule import Evidence, Plan, ladder, up_to


@dataclass(frozen=True)
class Policy:
    """Each boolean switches one rule; `benchmarks.ablation` measures what each is worth."""

    clean_if_precise: bool = True
    clean_if_falling: bool = True
    clean_if_capped: bool = True  # Size, not noise, then limits the error.
    breed_late: bool = True
    floor_noise: bool = True
    use_second_order: bool = True
    drop_hopeless: bool = True
    welcome_immigrants: bool = True
    polish: bool = True
    favour_focus: bool = True
    pass_on_gains: bool = True
    level: bool = True
    guard: bool = True
    teach: bool = True
    catch_up: bool = True
    race_plain: bool = True
    stride: bool = True
    anneal: bool = True

    # Errors, in standard deviations of the target
    promising: float = 0.06
    precise: float = 0.01
    exact: float = 4e-6
    # Shares of an error or a loss
    noise_share: float = 0.45  # A training error so far under the held-out one only fits noise.
    worth_breeding: float = 0.975  # A round that leaves less earns another.
    close_enough: float = 1.05  # To the dense network
    worth_passing_on: float = 0.99
    worth_a_stride: float = 0.99
    steep: float = 0.75
    # Rows and sizes
    few_rows: int = 500
    many_rows: int = 1500  # Past it, tuned units serve noisy rows as well as dense ones, sooner.
    annealed_rows: int = 2000  # With fewer, a step on all of them costs little more than a batch.
    first_stride: int = 32
    first_sizes: int = 5
    patience: float = 1.7  # The front grows to this multiple of its best size.
    focus_odds: float = 5.0
    # Work for each run, in the nominal nanoseconds of `tuning.fit.step_work`
    most_work: float = 1.1e9
    most_work_a_row: float = 6e4
    share_beside_dense: float = 0.4
    work_a_row_beside_dense: float = 1e6
    first_breeding: float = 1.2e8  # With two inputs or fewer, where local minima are many;
    first_share: float = 0.2  # otherwise this share of what growing took,
    least_breeding: float = 1.5e7  # or this.
    longest_round: float = 3e8
    dearest_second_order_step: float = 2e7
    # Racing
    most_stages: int = 12
    hope: int = 6  # A child races on while this many more stages like its last would win.
    real_gain: float = 2.0  # In score: twice the log of a likelihood ratio

    def first_plan(self, problem: Problem) -> Plan:
        return Plan(up_to(ladder(problem), 0, self.first_sizes), taught=self.teaches(problem))

    def plan(self, seen: Evidence) -> Plan:
        front = tuple(size for size in seen.front if size in seen.sizes)
        taught = self.teaches(seen.problem)
        plan = Plan(front, seen.focus, seen.error, self.is_clean(seen), taught=taught)
        if not seen.n_rounds:  # A warm start, whose first round fits the elites to the present rows
            return plan
        if self.strides(seen):
            return self.striding(seen, plan)
        if self.grows(seen, plan.clean):
            return self.growing(seen, plan)
        return self.closing(seen, plan)

    def teaches(self, problem: Problem) -> bool:
        """A dense regressor is seldom worse than its pupils, but a dense classifier often is."""
        few = problem.samples.n_rows <= self.many_rows
        return bool(
            self.teach
            and problem.hints
            and problem.prior_strength
            and few
            and problem.samples.loss.has_noise
        )

    def strides(self, seen: Evidence) -> bool:
        noisy = seen.n_rows > self.few_rows and seen.dense_error > 3 * self.precise
        suited = noisy and (seen.problem.samples.loss.has_noise or not seen.has_dense)
        return bool(
            self.stride and suited and seen.problem.hints and seen.sizes[-1] > 2 * self.first_sizes
        )

    def striding(self, seen: Evidence, plan: Plan) -> Plan:
        """Double the size while that pays, then fill in the sizes below.

        The first stride learns from the rows. If it beats the teacher, so do all that follow.
        """
        first = up_to(seen.sizes, 0, self.first_stride)[-1]
        many = seen.n_rows > self.annealed_rows and seen.problem.samples.loss.quadratic
        plan = replace(plan, anneals=self.anneal and many)
        # Far from a plateau, smooth units and exact steps get the most from each unit.
        steep, greedy = plan.anneals and seen.first_fall < self.steep, self.growing(seen, plan)
        if steep and self.grows(seen, plan.clean) and 2 * greedy.sizes[-1] <= first:
            return greedy
        if seen.reached < first or seen.error * self.close_enough < seen.dense_error:
            plan = replace(plan, taught=False)
        gaps = {size for size in seen.sizes if size < seen.reached} - set(seen.front)
        paying = not plan.taught and self.stride_paid(seen, plan, first, gaps)
        if (seen.asked or seen.reached < first or paying) and not seen.capped:
            return replace(
                plan, stride=up_to(seen.sizes, seen.reached, max(first, 2 * seen.reached))[-1]
            )
        least = seen.reached if seen.asked else max(first, seen.choice, seen.problem.min_units)
        top = min(size for size in seen.front if size >= min(least, seen.reached))
        if gaps := {size for size in gaps if size < top}:
            return replace(plan, sizes=tuple(sorted({*plan.sizes, *gaps})), thin=top)
        # Breeding a large or an annealed network gains little, for many times the work.
        small = tuple(size for size in plan.sizes if (2 if steep else 4) * size <= first)
        if seen.focus in small and not plan.taught and (steep or not plan.anneals):
            return self.closing(seen, replace(plan, sizes=small))
        return replace(plan, last=True)

    def stride_paid(self, seen: Evidence, plan: Plan, first: int, gaps: set[int]) -> bool:
        if plan.anneals:  # Another then costs little.
            return seen.fall < self.worth_a_stride
        # The first is thinned at once, as a much smaller network may be all that is needed.
        thinned = not gaps or min(gaps) > first
        return thinned and (seen.focus == seen.reached or (seen.reached == first and seen.has_more))

    def growing(self, seen: Evidence, plan: Plan) -> Plan:
        top = 1.5 * seen.reached + 2
        if not (seen.asked or self.is_behind(seen)):
            top = min(top, self.largest_size(seen))
        return replace(plan, sizes=up_to(seen.sizes, seen.reached, top))

    def closing(self, seen: Evidence, plan: Plan) -> Plan:
        work = self.late_breeding(seen, plan.clean)
        return replace(plan, breeding=work, last=not work)

    def is_behind(self, seen: Evidence) -> bool:
        """A better dense network shows that a plateau is not the end."""
        return (
            self.catch_up
            and seen.error > self.close_enough * seen.dense_error
            and seen.problem.samples.loss.has_noise
        )

    def is_clean(self, seen: Evidence) -> bool:
        precise = (3 if seen.n_rows <= self.few_rows else 1) * self.precise
        signs = (
            self.clean_if_precise and min(seen.error, seen.dense_error) < precise,
            self.clean_if_falling and seen.error < self.promising and seen.fall < 0.7,
            self.clean_if_capped and seen.capped and seen.fall < 0.85,
        )
        return seen.problem.samples.loss.has_noise and any(signs)

    def least_noise(self, plan: Plan) -> float:
        floored = self.floor_noise and plan.focus and not plan.clean
        share = self.noise_share / (2 if plan.taught else 1)  # A teacher has no noise of its own.
        return (share * plan.error) ** 2 if floored else 0.0

    def budget(self, seen: Evidence) -> float:
        by_size = self.most_work * min(seen.sizes[-1] / 5, 1) ** 2
        if seen.has_dense and seen.problem.max_units is None:
            by_size = min(
                by_size * self.share_beside_dense, self.work_a_row_beside_dense * seen.n_rows
            )
        return max(by_size, self.most_work_a_row * seen.n_rows) * seen.problem.effort

    def largest_size(self, seen: Evidence) -> float:
        patience = 1.2 if seen.error < self.precise else self.patience
        return patience * seen.focus + 2 + seen.problem.samples.n_outputs

    def grows(self, seen: Evidence, clean: bool) -> bool:
        spent = clean and seen.growing > self.budget(seen)
        hopeful = (
            (self.is_behind(seen) or seen.reached < self.largest_size(seen))
            and seen.error > self.exact
            and not spent
        )
        return not seen.capped and (seen.asked or hopeful)

    def late_breeding(self, seen: Evidence, clean: bool) -> float:
        """The work to spend on children now that the front has stopped growing."""
        exact = seen.error < self.exact and (seen.yields or not seen.asked)
        if not self.breed_late or not seen.reached or exact:
            return 0.0
        effort, budget, work = seen.problem.effort, self.budget(seen), 0.0
        if not seen.yields:
            few_inputs = min(1, (2 / max(seen.problem.samples.n_inputs, 1)) ** 4)
            least = max(self.first_breeding * few_inputs, self.least_breeding)
            work = max(self.first_share * seen.growing_ever, least) * effort
            if seen.has_dense:
                work = (
                    min(work, budget / 3)
                    if clean
                    else self.first_share * seen.growing_ever * effort
                )
        elif clean or seen.yields[-1] < self.worth_breeding:
            left = budget - seen.breeding - (min(seen.growing, budget / 2) if clean else 0.0)
            work = min(1.5 * seen.breeding, left, max(self.longest_round, budget / effort / 4))
        return work if work >= 1e-3 * budget else 0.0
