"""The paper's genetic algorithm, whose genome is every sample's x, then every y, then every z."""

import numpy as np

from dtnd.errors import DtndError
from dtnd.methods.checks import Array
from dtnd.methods.spatial import Objective, PlanningProblem

_PENALTY = 100.0
_BATCH = 20  # genomes scored at once: larger arrays spend half the time in page faults
_CROSSOVER_CHANCE, _MUTATION_CHANCE = 0.8, 0.5
_PATIENCE, _LEAST_GAIN = 100, 1e-20


def plan_genetic(
    problem: PlanningProblem,
    objective: Objective = "sum",
    *,
    seed: int = 0,
    population: int = 100,
    generations: int = 200,
    history: list[Array] | None = None,
) -> Array:
    """Return the best points, of shape (samples, 3). They are legal at the samples only.

    `history` is given the best genome's points at the start and after each generation.
    """
    if population < 2 or population % 2 or generations < 1 or seed < 0:
        raise DtndError(
            "Give an even population of 2 or more, 1 or more generations and a seed of 0 or more."
        )
    random = np.random.default_rng(seed)

    def judged(genomes: Array) -> tuple[Array, Array]:
        """Each genome's penalised cost, and how far it breaks the limits."""
        batches = np.array_split(genomes.transpose(0, 2, 1), -(-population // _BATCH))
        scores = [problem.score_points(batch) for batch in batches]
        slacks = np.hstack([score.slacks.min(axis=-1) for score in scores])
        breach = np.maximum(-slacks, 0).sum(axis=0)
        cost = problem.cost(np.vstack([score.costs for score in scores]), objective)
        return cost * (1 + _PENALTY * breach), breach

    genomes = np.repeat(problem.reference_points_m.T[None], population, axis=0)
    genomes[1:] += _bumps(problem.times_s, population - 1, random)
    costs, breaches = judged(genomes)
    stalled = 0
    history = [] if history is None else history
    history.append(genomes[costs.argmin()].T.copy())
    for _ in range(generations):
        fitness = 1 / costs
        parents = genomes[random.choice(population, population, p=fitness / fitness.sum())]
        children = _crossed(parents, random)
        mutants = np.flatnonzero(random.random(population) < _MUTATION_CHANCE)
        children[mutants] += _bumps(problem.times_s, len(mutants), random)
        child_costs, child_breaches = judged(children)
        stalled = 0 if child_costs.min() < costs.min() - _LEAST_GAIN else stalled + 1
        kept = np.argsort(np.concatenate([costs, child_costs]), kind="stable")[:population]
        genomes = np.concatenate([genomes, children])[kept]
        costs = np.concatenate([costs, child_costs])[kept]
        breaches = np.concatenate([breaches, child_breaches])[kept]
        history.append(genomes[0].T.copy())
        if stalled >= _PATIENCE:
            break
    points: Array = genomes[np.lexsort((costs, breaches))[0]].T.copy()
    problem.require_solved(problem.score_points(points), objective)
    return points


def _crossed(parents: Array, random: np.random.Generator) -> Array:
    """Pair the parents, and swap most pairs' tails after one cut."""
    pairs = parents.reshape(len(parents) // 2, 2, -1)
    genes = pairs.shape[-1]
    cuts = random.integers(1, genes, len(pairs))
    cuts[random.random(len(pairs)) >= _CROSSOVER_CHANCE] = genes
    is_tail = np.arange(genes) >= cuts[:, None, None]
    return np.where(is_tail, pairs[:, ::-1], pairs).reshape(parents.shape)


def _bumps(times_s: Array, count: int, random: np.random.Generator) -> Array:
    """Smooth mutations that leave both ends where they are."""
    centres = random.uniform(0, times_s[-1], (count, 1))
    widths = random.uniform(0.15, 1, (count, 1))
    bumps = np.exp(-0.5 * ((times_s - centres) / widths) ** 2)
    progress = times_s / times_s[-1]
    bumps -= bumps[:, :1] * (1 - progress) + bumps[:, -1:] * progress
    return np.asarray(random.normal(0, 0.2 * widths, (count, 3))[:, :, None] * bumps[:, None])
