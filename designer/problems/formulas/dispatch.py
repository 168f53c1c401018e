"""Choose a formula by its code, inside compiled code."""

from enum import IntEnum, auto

from designer.problems.formulas import bbob, classic, curves, held_out
from modular_ec.compiled import Floats, kernel


class Formula(IntEnum):
    WEIGHTED_SQUARES = auto()
    SCHWEFEL_1_2 = auto()
    DIFFERENT_POWERS = auto()
    ACKLEY = auto()
    SCHAFFER_F6 = auto()
    SCHAFFER_F7 = auto()
    ZAKHAROV = auto()
    LEVY = auto()
    ROSENBROCK = auto()
    WEIERSTRASS = auto()
    GRIEWANK = auto()
    RASTRIGIN = auto()
    STEP_RASTRIGIN = auto()
    MODIFIED_SCHWEFEL = auto()
    KATSUURA = auto()
    GRIEWANK_ROSENBROCK = auto()
    HAPPY_CAT = auto()
    HGBAT = auto()
    LUNACEK = auto()
    BUECHE_RASTRIGIN = auto()
    LINEAR_SLOPE = auto()
    ATTRACTIVE_SECTOR = auto()
    STEP_ELLIPSOID = auto()
    SHARP_RIDGE = auto()
    IRREGULAR_RASTRIGIN = auto()
    SCHWEFEL = auto()
    GALLAGHER = auto()
    STYBLINSKI_TANG = auto()
    DIXON_PRICE = auto()
    SALOMON = auto()
    ALPINE = auto()
    SCHWEFEL_2_21 = auto()
    BOHACHEVSKY = auto()
    MISFIT = auto()


@kernel
def formula_value(code: int, z: Floats, constants: Floats, work: Floats) -> float:
    if code == Formula.WEIGHTED_SQUARES:
        return classic.weighted_squares(z, constants)
    if code == Formula.SCHWEFEL_1_2:
        return classic.schwefel_1_2(z)
    if code == Formula.DIFFERENT_POWERS:
        return classic.different_powers(z)
    if code == Formula.ACKLEY:
        return classic.ackley(z)
    if code == Formula.SCHAFFER_F6:
        return classic.schaffer_f6(z)
    if code == Formula.SCHAFFER_F7:
        return classic.schaffer_f7(z)
    if code == Formula.ZAKHAROV:
        return classic.zakharov(z)
    if code == Formula.LEVY:
        return classic.levy(z)
    if code == Formula.ROSENBROCK:
        return classic.rosenbrock(z)
    if code == Formula.WEIERSTRASS:
        return classic.weierstrass(z)
    if code == Formula.GRIEWANK:
        return classic.griewank(z)
    if code == Formula.RASTRIGIN:
        return classic.rastrigin(z)
    if code == Formula.STEP_RASTRIGIN:
        return classic.step_rastrigin(z)
    if code == Formula.MODIFIED_SCHWEFEL:
        return classic.modified_schwefel(z)
    if code == Formula.KATSUURA:
        return classic.katsuura(z)
    if code == Formula.GRIEWANK_ROSENBROCK:
        return classic.griewank_rosenbrock(z)
    if code == Formula.HAPPY_CAT:
        return classic.happy_cat(z)
    if code == Formula.HGBAT:
        return classic.hgbat(z)
    if code == Formula.LUNACEK:
        return bbob.lunacek(z, constants, work)
    if code == Formula.BUECHE_RASTRIGIN:
        return bbob.bueche_rastrigin(z, constants)
    if code == Formula.LINEAR_SLOPE:
        return bbob.linear_slope(z, constants)
    if code == Formula.ATTRACTIVE_SECTOR:
        return bbob.attractive_sector(z, constants, work)
    if code == Formula.STEP_ELLIPSOID:
        return bbob.step_ellipsoid(z, constants, work)
    if code == Formula.SHARP_RIDGE:
        return bbob.sharp_ridge(z, constants, work)
    if code == Formula.IRREGULAR_RASTRIGIN:
        return bbob.irregular_rastrigin(z, constants, work)
    if code == Formula.SCHWEFEL:
        return bbob.schwefel(z, constants)
    if code == Formula.GALLAGHER:
        return bbob.gallagher(z, constants, work)
    if code == Formula.STYBLINSKI_TANG:
        return held_out.styblinski_tang(z)
    if code == Formula.DIXON_PRICE:
        return held_out.dixon_price(z, constants)
    if code == Formula.SALOMON:
        return held_out.salomon(z)
    if code == Formula.ALPINE:
        return held_out.alpine(z)
    if code == Formula.SCHWEFEL_2_21:
        return held_out.schwefel_2_21(z)
    if code == Formula.BOHACHEVSKY:
        return held_out.bohachevsky(z)
    return curves.misfit(z, constants, work)
