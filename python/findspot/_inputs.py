"""The forms in which paths and images may be given."""

import io
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from ._errors import InputError

if TYPE_CHECKING:
    import PIL.Image
    from numpy.typing import NDArray

AnyPath: TypeAlias = "str | os.PathLike[str]"
Paths: TypeAlias = "AnyPath | Iterable[AnyPath]"
AnyImage: TypeAlias = "AnyPath | bytes | bytearray | memoryview | PIL.Image.Image | NDArray[Any]"
Features: TypeAlias = Literal["siglip2", "dinov2", "blobworld", "correlogram"]

# A file holds these as they are, with their colour profile.
PLAIN_MODES = {"L", "RGB", "RGBA", "CMYK", "I;16"}


def path(given: AnyPath) -> str:
    return os.path.expanduser(os.fsdecode(given))


def optional_path(given: "AnyPath | None") -> str | None:
    return None if given is None else path(given)


def paths(given: Paths) -> list[str]:
    return [path(given)] if isinstance(given, str | os.PathLike) else [path(each) for each in given]


def image(given: AnyImage) -> str | bytes:
    """A path, or the bytes of a file. Pixels become a file too, so that one decoder settles colour and transparency."""
    if isinstance(given, str | os.PathLike):
        return path(given)
    if isinstance(given, bytes | bytearray | memoryview):
        return bytes(given)
    from PIL import Image, ImageOps

    picture = ImageOps.exif_transpose(given) if isinstance(given, Image.Image) else Image.fromarray(pixels(given))
    profile, file = picture.info.get("icc_profile"), io.BytesIO()
    if picture.mode in {"I", "F", "I;16B"}:
        picture = Image.fromarray(pixels(picture))
    elif picture.mode not in PLAIN_MODES or "transparency" in picture.info:
        picture, profile = picture.convert("RGBA"), profile if picture.mode in {"P", "RGB"} else None
    # TIFF is the faster, but what has transparency was most likely a PNG, and is rounded as one.
    if picture.mode == "RGBA":
        picture.save(file, "PNG", compress_level=0, icc_profile=profile)
    else:
        picture.save(file, "TIFF", compression=None, icc_profile=profile)
    return file.getvalue()


def pixels(given: object) -> "NDArray[Any]":
    import numpy as np

    array = np.asarray(given)
    if array.dtype.kind not in "buif" or array.ndim == 0:
        raise TypeError(f"an image is a path, bytes, a PIL image or an array, and not {type(given).__name__}")
    array = array[..., 0] if array.shape[2:] == (1,) else array
    if array.ndim < 2 or array.shape[2:] not in {(), (3,), (4,)} or array.size == 0:
        raise InputError(f"an image's shape is (height, width) or (height, width, 3 or 4), and not {array.shape}")
    if array.dtype == np.uint8:
        return array
    is_16_bit = array.dtype.kind == "u" and array.dtype.itemsize == 2
    white = 65535 if is_16_bit else 255 if array.dtype.kind in "ui" else 1
    # Resampling overshoots a little.
    if not -0.1 * white <= array.min() <= array.max() <= 1.1 * white:
        raise InputError(f"pixels of {array.dtype} lie from 0 to {white}, and not from {array.min()} to {array.max()}")
    return np.asarray(np.rint(np.clip(array * np.float32(255 / white), 0, 255)), np.uint8)
