"""Makes other people of the few talkers: their looks, lips, teeth, habits, light and camera.

Images are (clips, frames, SIDE, SIDE) grey levels. Points are (clips, frames, 24, 2) in their
pixels: the lips' inner edge and then the outer, each from the left corner along the upper lip.
"""

import torch
from torch.nn import functional as F

SIDE, COARSE = 64, 12  # pixels across an image; places across a bending of one
MIDDLE = (SIDE - 1) / 2
OUTER, UPPER, LOWER = slice(12, 24), [*range(7)], [0, *range(11, 5, -1)]
DARKEST = 12  # grey levels added before a ratio is taken

_ACROSS = torch.linspace(-1, 1, 7)[UPPER + UPPER[5:0:-1]]
_DOWN = -torch.linspace(torch.pi, -torch.pi, 13)[:12].sin()
SHAPE = MIDDLE + torch.stack([20 * _ACROSS, 7.5 * _DOWN], 1)  # of a closed mouth's outer edge
_RIM = torch.tensor([[-4.0, 2], [20, 4], [43, 4], [67, 2], [-8, 34], [71, 34]])
_CHIN = torch.tensor([[10.0, 62], [MIDDLE, 62], [53, 62]])
_LINE = torch.linspace(0, SIDE - 1, COARSE)
_PLACES = torch.cartesian_prod(_LINE, _LINE).flip(1)
_PIXELS = torch.arange(SIDE)


def normal(spread, clips, *shape):
    """One for each clip, the same in all of its frames."""
    return spread * torch.randn(clips, 1, *(shape or (1, 1)))


def uniform(low, high, clips):
    return low + (high - low) * torch.rand(clips, 1, 1, 1)


def sometimes(share, clips):
    return (uniform(0, 1, clips) < share).float()


def _enlarged(knots, mode="bilinear"):
    return F.interpolate(knots, (SIDE, SIDE), mode=mode, align_corners=True)


def bending(source, target):
    """Where each coarse place of a picture with the target's points lies in the source's."""
    drop = (source - target)[..., -3:-2, :] * torch.tensor([0, 0.8])  # the chin follows the lip
    moves = torch.cat([source - target, 0 * drop + 0 * _RIM, drop + 0 * _CHIN], -2)
    pins = torch.cat([target + 0 * source, 0 * drop + _RIM, 0 * drop + _CHIN], -2)
    nearness = (torch.cdist(_PLACES.expand(*pins.shape[:2], -1, -1), pins).square() + 6) ** -2
    return _PLACES + nearness @ moves / nearness.sum(-1, keepdim=True)


def bent(images, places):
    knots = (places / MIDDLE - 1).flatten(0, 1).mT.unflatten(2, (COARSE, COARSE))
    flat = images.expand(*places.shape[:2], -1, -1).flatten(0, 1)[:, None]
    grid = _enlarged(knots).permute(0, 2, 3, 1)
    return F.grid_sample(flat, grid, "bilinear", "border", True).view(
        -1, places.shape[1], SIDE, SIDE
    )


def look_of(images, points):
    """The logarithm of a mouth's picture, bent to the common shape."""
    return (bent(images, bending(points[..., OUTER, :], SHAPE)) + DARKEST).log()


def _depths(points):
    """Each pixel's distance below the upper lip and above the lower, and its place across."""
    left, right = points[..., 0, :1], points[..., 6, :1]
    across = ((_PIXELS - left) / (right - left).clamp(min=4)).clamp(0, 1)
    shares = (1 - (6 * across[..., None] - torch.arange(7)).abs()).clamp(min=0)
    upper, lower = ((shares @ points[..., lip, 1:]).mT for lip in (UPPER, LOWER))
    return _PIXELS[:, None] - upper, lower - _PIXELS[:, None], (2 * across - 1)[..., None, :]


def relooked(images, points, change):
    """Other skin and hair, by Liu, Shan and Zhang's ratio images; and other teeth."""
    clips, (below, above, across) = len(images), _depths(points)
    inside = (torch.minimum(below, above) + 0.3).clamp(0, 1) * (below + above - 0.5).clamp(0, 1)
    ratio = bent(change - change.mean((2, 3), keepdim=True), bending(SHAPE, points[..., OUTER, :]))
    ratio *= sometimes(0.8, clips) * uniform(0.5, 1.2, clips) * (1 - inside)
    images = (images + DARKEST) * ratio.exp() - DARKEST
    skin = images.mean((1, 2, 3), keepdim=True)
    cavity = images * normal(0.25, clips).exp()
    hidden = torch.minimum(cavity, skin * uniform(0.3, 0.8, clips))
    cavity = torch.lerp(cavity, hidden, sometimes(0.2, clips))
    for depth, chance, longest in (below, 0.4, 6), (above, 0.25, 3):
        teeth = sometimes(chance, clips) * (uniform(1, longest, clips) - depth).clamp(0, 1)
        shade = skin * uniform(0.7, 1.4, clips) * (-across.square() * uniform(0.8, 3, clips)).exp()
        cavity = torch.lerp(cavity, shade.expand_as(cavity), teeth)
    return torch.lerp(images, cavity, inside)


def reshaped(images, points, rest):
    """Other lips, which move more or less, in a crop that sits otherwise and shakes a little."""
    clips, frames = images.shape[:2]
    is_lower = (_DOWN.repeat(2)[:, None] > 0.01).float()
    wide, upper, lower = (normal(spread, clips).exp() for spread in (0.4, 0.4, 0.25))
    gains = torch.cat([wide + 0 * is_lower, torch.lerp(upper, lower, is_lower)], -1)
    moved = rest + (points - rest) * gains * (normal(0.2, clips) + 0.1).exp()
    thickness = torch.lerp(*(normal(1.1, clips) for _ in "ul"), is_lower[:12])
    moved[..., OUTER, 1:] += thickness * _DOWN[:, None]
    moved[..., 1:] += normal(1.3, clips) * (_ACROSS.repeat(2)[:, None].square() - 0.4)
    moved[..., :1] += normal(1.5, clips) * _ACROSS.repeat(2)[:, None]
    places = bending(points, moved) - MIDDLE + normal(0.4, clips, COARSE**2, 2)
    linear = torch.eye(2) * normal(0.07, clips).exp() + normal(0.04, clips, 2, 2)
    shake = torch.randn(clips, frames, 1, 2) * uniform(0, 0.5, clips).square()
    drift = torch.randn(clips, frames, 1, 2).cumsum(1) * uniform(0, 0.5, clips).square()
    places = places @ linear + MIDDLE + normal(1.6, clips, 1, 2) + shake + drift
    images = bent(images, places)
    return torch.lerp(images, images.flip(3), sometimes(0.5, clips))


def refilmed(images):
    clips = len(images)
    level = (images / images.amax((1, 2, 3), keepdim=True).clamp(min=1)).clamp(min=1e-3)
    level = level ** normal(0.3, clips).exp()
    level *= _enlarged(normal(0.2, clips, 3, 3), "bicubic").exp()
    for coarser, share in (2, 0.5), (4, 0.15):
        soft = F.interpolate(F.avg_pool2d(level, coarser), scale_factor=coarser, mode="bilinear")
        level = torch.lerp(level, soft, sometimes(share, clips) * uniform(0.3, 1, clips))
    smear = sometimes(0.2, clips) * uniform(0, 0.5, clips)  # of a long exposure
    level = torch.lerp(level, torch.cat([level[:, :1], level[:, :-1]], 1), smear)
    return 200 * (level + torch.randn_like(level) * uniform(0, 0.17, clips).square())
