"""What a simulated person looks like: skin, clothes, hair and build."""

from typing import NamedTuple

import numpy as np

from tracking_nodes.sources.simulator.figures.capsules import Material

_SKINS = np.array([(38, 52, 82), (70, 102, 150), (120, 155, 205), (180, 195, 236)])
"""Blue, green and red, from the darkest to the lightest."""
_HAIRS = np.array([(14, 14, 17), (24, 27, 34), (34, 48, 72), (90, 140, 180), (175, 175, 175)])


class Appearance(NamedTuple):
    skin: Material = Material(120, 150, 205)
    hands: Material = Material(120, 150, 205)
    shirt: Material = Material(110, 70, 40)
    trousers: Material = Material(60, 45, 40)
    hair: Material = Material(24, 27, 34)
    sleeves: float = 2.0
    """Their length: 1 reaches the elbow, and 2 the wrist."""
    trouser_legs: float = 2.0
    hair_length: float = 0.0
    """Metres that it hangs down."""
    girth: float = 1.0
    glasses: bool = False
    beard: bool = False
    watch: bool = False
    neckline: float = 0.0
    """Metres of bare skin below the neck."""
    cap: bool = False
    mittens: bool = False


def random_skin(random: np.random.Generator, textures: int) -> Material:
    tone = random.uniform(0, 3)
    colour = [np.interp(tone, range(4), part) for part in _SKINS.T] * random.normal(1, 0.05, 3)
    grain, texels = 0.25 * random.random() ** 2, random.uniform(150, 1200)
    return Material._make((*colour, random.integers(textures), grain, 0, texels, 0))


def random_cloth(random: np.random.Generator, textures: int) -> Material:
    level = random.choice((random.uniform(8, 50), random.uniform(30, 245)))
    colour = (level * np.exp(random.normal(0, 0.8 * random.random() ** 2, 3))).clip(0, 255)
    pattern = random.random() ** 0.5 if random.random() < 0.3 else 0.0
    grain, texels = random.random() ** 2, random.uniform(80, 900)
    return Material._make((*colour, random.integers(textures), grain, pattern, texels, 0))


def random_look(random: np.random.Generator, textures: int) -> Appearance:
    """`textures` is how many there are to choose from."""
    skin, shirt = random_skin(random, textures), random_cloth(random, textures)
    # Hands are often pinker, or lit otherwise, than the face.
    tint = np.multiply(skin[:3], random.normal(1, 0.12) * random.normal(1, 0.04, 3))
    hands = Material._make((*tint, *skin[3:]))
    colour = _HAIRS[random.choice(5, p=(0.35, 0.25, 0.2, 0.12, 0.08))] * random.normal(1, 0.15)
    hair = Material._make((*colour, random.integers(textures), random.random(), 0, 900, 0))
    gloves, hat, glasses, beard, watch = random.random(5) < (0.04, 0.1, 0.3, 0.15, 0.2)
    return Appearance(
        skin,
        random_cloth(random, textures) if gloves else hands,
        shirt,
        shirt if random.random() < 0.1 else random_cloth(random, textures),
        random_cloth(random, textures) if hat else hair,
        random.choice(
            (2.0, 1.9, random.uniform(1, 2), random.uniform(0.1, 1)), p=(0.3, 0.2, 0.15, 0.35)
        ),
        2.0 if random.random() < 0.75 else random.uniform(0.3, 1.2),
        random.uniform(0.05, 0.35) if random.random() < 0.45 else 0.0,
        random.uniform(0.82, 1.2),
        glasses,
        beard,
        watch,
        random.uniform(0.01, 0.12) if random.random() < 0.4 else 0.0,
        hat or random.random() < 0.05,
    )
