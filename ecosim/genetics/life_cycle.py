"""What every life cycle does besides mating: it gives newborns their sex, lets the old die, and shows the sex ratio."""

import math
from functools import partial

import ecosim
from ecosim import Context, Energy, Life, Lifespan, Query, Sex, SexKind
from ecosim.kernels import NEARLY_ZERO, exp

SEX_COLOURS = "#e69f00", "#56b4e9"
LOG_OF_2 = 0.6931471805599453
# Any risk that has doubled this often is a certainty, and many more doublings would overflow.
MOST_DOUBLINGS = 500.0


@ecosim.system(parallel=True)
def grow_older(life: Life, ctx: Context) -> None:
    """A life cycle that does not count age itself adds this system."""
    life.age += ctx.dt


@ecosim.system
def decide_sex(sex: Sex, life: Life, mothers: Query[Sex], ctx: Context) -> None:
    """A child is male with its mother's `male_chance`, and a founder with its own."""
    if sex.kind == SexKind.UNDECIDED:
        chance = mothers[life.first_parent].male_chance if life.first_parent else sex.male_chance
        sex.kind = SexKind.MALE if ctx.random() < chance else SexKind.FEMALE


@ecosim.system
def die_of_old_age(life: Life, lifespan: Lifespan, energy: Energy | None, ctx: Context) -> None:
    """The risk of death doubles again and again with age, as in Gompertz's law, and nobody lives past the limit."""
    risk = lifespan.mortality * exp(LOG_OF_2 * min(life.age / lifespan.doubling_time, MOST_DOUBLINGS))
    if life.age + NEARLY_ZERO >= lifespan.limit or ctx.random() >= exp(-risk * ctx.dt):
        if energy is not None:
            ctx.post("lost_at_death", -energy.level)
        ctx.despawn(life.id, "old age")


def _share_of_males(prefab: str, world: ecosim.World) -> float:
    is_male = world.columns_of(prefab, Sex).kind == SexKind.MALE
    return float(is_male.mean()) if len(is_male) else math.nan


def add_life_cycle(app: ecosim.App, prefab: str) -> None:
    """Add these rules for one prefab, as far as it has the components. Call it within `app.after_prefabs`."""
    for number, each in enumerate(app.world.columns(Sex)):
        if each.prefab == prefab:
            if number == 0:  # one colouring serves every prefab
                app.add_colouring("sex", Sex, "kind", colours=SEX_COLOURS)
            app.add_system(decide_sex.only(prefab), phase="birth")
            app.add_metric(f"{prefab}.sex_ratio", partial(_share_of_males, prefab), "share of males", unit="share")
    if any(each.prefab == prefab for each in app.world.columns(Lifespan)):
        app.add_system(die_of_old_age.only(prefab), phase="live")
