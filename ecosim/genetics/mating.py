"""The rules of sex, mate choice and litters, which every life cycle shares.

A life cycle, such as `reproduction`, decides who meets whom and when. It uses these rules as follows:

```python
@ecosim.system
def breed(
    body: Body, life: Life, offspring: Offspring | None, kin: Kin, ctx: Context, choice: MatingRule | None
) -> None:
    life.age += ctx.dt
    if can_bear(body.id, kin, choice):
        father = 0 if is_clonal(offspring) else ...  # a random one of those for whom can_mate(body.id, it, kin, choice)
        for _ in range(litter_size(offspring, 1.0, ctx)):
            ctx.spawn_child(body.id, father, dispersed(body, dispersal(offspring, 0.5), ctx))


for prefab in ...:  # within app.after_prefabs
    add_life_cycle(app, prefab)
    app.add_system(breed.only(prefab).bind(kin=ecosim.only(prefab), choice=choice_of(app, prefab)), "reproduce")
```

- The life cycle gives its organisms a `Life`, and adds `ctx.dt` to each one's age once in a tick, before any births.
  So a newborn's age is 0 at the end of its first tick. No prefab may have two life cycles, or it would age twice.
- The mother is the first parent. `add_life_cycle` gives each newborn its sex, and adds death from old age.
- `choice` is None where anybody will do. The tests for it are then left out of the compiled code.
- Nobody is kept from mating with itself, since that is for the life cycle to decide.
"""

import inspect
import math
from collections.abc import Callable
from typing import NamedTuple

import ecosim
from ecosim import Body, Context, Energy, Genome, Life, MateChoice, Offspring, Query, Sex, Vector
from ecosim.kernels import exp, uniform

Kin = Query[Genome, Life, Body | None, Energy | None, Sex | None, MateChoice | None]
"""The annotation of the parameter through which `can_bear` and `can_mate` see the organisms of one prefab."""


class Mate(NamedTuple):
    """An organism as a rule of mate choice sees it. A component that its prefab lacks is None."""

    genome: Genome
    life: Life
    body: Body
    energy: Energy
    sex: Sex
    mate_choice: MateChoice


class MatingRule(NamedTuple):
    """How the organisms of one prefab choose their mates."""

    # The random stream that settles whether one organism accepts another. It is the same in every tick.
    key: int
    # `attraction`, or a mod's function in its place.
    attraction: Callable[[Mate, Mate], float]


def choice_of(app: ecosim.App, prefab: str) -> MatingRule | None:
    """The value to bind for `can_bear` and `can_mate`, or None if any two organisms of the prefab can mate."""
    offered = app.offers.of("mate choice")
    for name in offered.keys() - {"*"}:
        app.check_prefab(name, "mate choice")
    rule = offered.get(prefab, offered.get("*", attraction))
    if not (inspect.isfunction(rule) and len(inspect.signature(rule).parameters) == 2):
        raise ecosim.SettingError("mate choice", "a mod should offer a plain function of the chooser and the candidate")
    is_choosy = any(each.prefab == prefab for kind in (Sex, MateChoice) for each in app.world.columns(kind))
    return MatingRule(app.world.lasting_key("mate choice"), rule) if is_choosy or rule is not attraction else None


def can_bear(entity: int, kin: Kin, choice: MatingRule | None) -> bool:
    """Whether an organism can be a mother, as any can but a male."""
    if choice is None:
        return True
    sex = kin[entity][4]
    return sex is None or not sex.is_male


def can_mate(mother: int, father: int, kin: Kin, choice: MatingRule | None) -> bool:
    """Whether these two are of the right sexes, and the mother accepts the father. He may have to accept her too.

    Each organism makes up its mind about another just once, so asking again does not wear down its refusal.
    """
    if choice is None:
        return True
    her, him = _mate(mother, kin), _mate(father, kin)
    if her.sex is not None and (her.sex.is_male or not him.sex.is_male):
        return False
    is_mutual = him.mate_choice is not None and him.mate_choice.mutual
    return _accepts(her, him, choice) and (not is_mutual or _accepts(him, her, choice))


def can_pair(one: int, other: int, kin: Kin, choice: MatingRule | None) -> bool:
    """Like `can_mate`, in either order. Either of two hermaphrodites may become the mother, so both must accept."""
    if kin[one][4] is None:
        return can_mate(one, other, kin, choice) and can_mate(other, one, kin, choice)
    return can_mate(one, other, kin, choice) or can_mate(other, one, kin, choice)


def _mate(entity: int, kin: Kin) -> Mate:
    genome, life, body, energy, sex, mate_choice = kin[entity]
    return Mate(genome, life, body, energy, sex, mate_choice)  # type: ignore[arg-type]


def _accepts(chooser: Mate, candidate: Mate, choice: MatingRule) -> bool:
    chance = choice.attraction(chooser, candidate)
    if not 0 <= chance <= 1:
        raise ValueError("a mate choice should return a probability, from 0 to 1")
    return uniform(choice.key, chooser.life.id, candidate.life.id) < chance


def attraction(chooser: Mate, candidate: Mate) -> float:
    """The probability that one organism accepts another: 1 if its trait is the preferred one, and less further off."""
    if chooser.mate_choice is None:
        return 1.0
    miss = candidate.mate_choice.trait - chooser.mate_choice.preference
    return exp(-chooser.mate_choice.choosiness * miss * miss)


def is_clonal(offspring: Offspring | None) -> bool:
    """Whether a mother needs no mate. Her children's second parent is then 0."""
    return offspring is not None and offspring.clonal


def litter_size(offspring: Offspring | None, usual: float, ctx: Context) -> int:
    """The number of children in a mother's next litter. A mean of 2.3 gives 2 children, or 3 with probability 0.3."""
    mean = usual if offspring is None or offspring.litter < 0 else offspring.litter
    whole = int(mean)
    return whole + 1 if mean > whole and ctx.random() < mean - whole else whole


def dispersal(offspring: Offspring | None, usual: float) -> float:
    """The standard deviation, on each axis, of where a mother's children land."""
    return usual if offspring is None or offspring.dispersal < 0 else offspring.dispersal


def dispersed(mother: Body, sd: float, ctx: Context) -> Vector:
    """A place at a normal offset from the mother. The arena's edges reflect it, and walls hold it back."""
    x = _reflected(ctx.normal(mother.position.x, sd), ctx.size.x)
    y = _reflected(ctx.normal(mother.position.y, sd), ctx.size.y)
    return ctx.slide(mother.position, Vector(x, y) - mother.position, mother.radius)


def _reflected(coordinate: float, side: float) -> float:
    return abs(coordinate - 2 * side * math.floor(coordinate / (2 * side) + 0.5))
