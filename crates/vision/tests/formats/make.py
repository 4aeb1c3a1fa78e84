"""Paints the files in this folder with encoders other than findspot's decoders.

Every file shows one scene once it is upright and in sRGB. Those named "alpha" hide its last quarter, and those
named "dated" carry an EXIF time. Needs Pillow, pillow-heif, tifffile, imagecodecs, avifenc and cjxl.
"""

import struct
import subprocess
import tempfile
from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
import tifffile
from PIL import Image, ImageCms, ImageOps

HERE = Path(__file__).parent
COLOURS = np.array([[200, 30, 30], [30, 200, 30], [30, 30, 200], [200, 200, 30]], np.uint8)
QUARTERS = np.array([[0, 1], [2, 3]], np.uint8).repeat(64, 0).repeat(96, 1)
SCENE = COLOURS[QUARTERS]
LINEAR = ((SCENE / 255 + 0.055) / 1.055) ** 2.4
# From linear sRGB.
TO_P3 = np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]])
TO_2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
X265 = {"x265:info": "0"}

upright = Image.fromarray(SCENE)
clear = Image.fromarray(np.dstack([SCENE, np.where(QUARTERS == 3, 0, 255).astype(np.uint8)]))
deep = SCENE.astype(np.uint16) * 257


def exif(orientation: int) -> bytes:
    tags = Image.Exif()
    tags[0x112] = orientation
    tags[0x132] = "2024:01:01 00:00:00"
    tags.get_ifd(0x8769)[0x9003] = "2019:03:04 05:06:07"
    return tags.tobytes()


def heic(name: str, mode: str, samples: np.ndarray, **options: object) -> None:
    picture = pillow_heif.from_bytes(mode, samples.shape[1::-1], samples.tobytes())
    picture.save(HERE / name, **({"quality": 60, "enc_params": X265} | options))


def through(tool: str, name: str, picture: Image.Image, **png_options: bytes) -> None:
    with tempfile.NamedTemporaryFile(suffix=".png") as source:
        picture.save(source.name, **png_options)
        subprocess.run([*tool.split(), source.name, HERE / name], check=True, capture_output=True)


def press_profile() -> bytes:
    """A press whose four inks are the scene's colours, and any two of which give black."""
    swatches = Image.fromarray(np.vstack([[[255] * 3], COLOURS[::-1]]).astype(np.uint8)[None])
    lab = ImageCms.profileToProfile(swatches, SRGB, ImageCms.createProfile("LAB"), outputMode="LAB")
    corners = np.tile(np.array([0, 128, 128], np.uint8), (16, 1))
    corners[[0, 1, 2, 4, 8]] = np.dstack([np.asarray(band) for band in lab.split()])[0]
    ramp, identity = bytes(range(256)), (np.eye(3) * 65536).astype(">i4").tobytes()
    table = b"mft1" + bytes(4) + bytes([4, 3, 2, 0]) + identity + ramp * 4 + corners.tobytes() + ramp * 3
    header = struct.pack(">I4xI", 144 + len(table), 0x02100000) + b"prtrCMYKLab " + SRGB.tobytes()[24:128]
    return header + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table


pillow_heif.register_heif_opener()
swapped_profile = SRGB.tobytes().replace(b"rXYZ", b"?XYZ").replace(b"gXYZ", b"rXYZ").replace(b"?XYZ", b"gXYZ")
swapped = Image.fromarray(SCENE[..., [1, 0, 2]])
sideways = upright.transpose(Image.Transpose.ROTATE_90)
for kind in "jpg", "png", "webp", "tif", "heic", "avif":
    options = {"jpg": {"optimize": True}, "tif": {"compression": "tiff_adobe_deflate"}}.get(kind, {})
    options |= {"enc_params": X265}
    swapped.save(HERE / f"profile.{kind}", icc_profile=swapped_profile, **options)
    if kind == "tif":
        sideways.save(HERE / "turned-dated.tif", tiffinfo={0x112: 6, 0x132: "2019:03:04 05:06:07"}, **options)
    else:
        sideways.save(HERE / f"turned-dated.{kind}", exif=exif(6), **options)
    if kind != "jpg":
        clear.save(HERE / f"alpha.{kind}", **options)
    if kind in ("png", "webp", "avif"):
        upright.save(HERE / f"animated.{kind}", save_all=True, append_images=[swapped])
upright.save(HERE / "broken-profile.png", icc_profile=swapped_profile[:200])
upright.save(HERE / "progressive.jpg", progressive=True)
ImageOps.flip(upright).save(HERE / "flipped.heic", exif=exif(4), enc_params=X265)
upright.transpose(Image.Transpose.TRANSVERSE).save(HERE / "transverse.avif", exif=exif(7))

inks = Image.frombytes("CMYK", upright.size, (np.eye(4, dtype=np.uint8) * 255)[QUARTERS].tobytes())
inks.save(HERE / "press.jpg", icc_profile=press_profile(), optimize=True)
inks.save(HERE / "press.tif", icc_profile=press_profile(), compression="tiff_adobe_deflate")
upright.convert("CMYK").save(HERE / "cmyk.jpg", optimize=True)
inverted = 255 - np.asarray(upright.convert("CMYK"))
ycck = imagecodecs.jpeg8_encode(inverted, colorspace="CMYK", outcolorspace="YCCK", optimize=True)
(HERE / "ycck.jpg").write_bytes(ycck)

tifffile.imwrite(HERE / "tiles.tif", SCENE, tile=(80, 80), compression="lzw", predictor=True, bigtiff=True)
planes = deep.transpose(2, 0, 1)
tifffile.imwrite(
    HERE / "planes.tif", planes, planarconfig="separate", photometric="rgb", compression="zlib", byteorder=">"
)
tifffile.imwrite(HERE / "float.tif", (SCENE / 255).astype(np.float32), photometric="rgb", compression="zlib")
palette = np.pad(COLOURS.astype(np.uint16) * 257, ((0, 252), (0, 0))).T
tifffile.imwrite(HERE / "palette.tif", QUARTERS, colormap=palette, compression="zlib", rowsperstrip=50)
tifffile.imwrite(HERE / "jpeg.tif", SCENE, compression="jpeg")

heic("10-bit-422.heic", "RGB;16", deep, chroma=422)
heic("limited-709.heic", "RGB", SCENE, chroma=444, matrix_coefficients=1, full_range_flag=0)
heic("thumbnail.heic", "RGB", SCENE, thumbnails=[96])
p3 = (1.055 * (LINEAR @ TO_P3.T) ** (1 / 2.4) - 0.055) * 255
heic("p3.heic", "RGB", p3.round().astype(np.uint8), color_primaries=12, transfer_characteristics=13)
# ITU-R BT.2100, with white at 203 nits.
nits = LINEAR @ TO_2020.T * 203
power = (nits / 10000) ** 0.1593017578125
pq = ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
light = nits / 1000 * (nits @ [0.2627, 0.678, 0.0593] / 1000)[..., None] ** (-0.2 / 1.2)
hlg = np.where(light <= 1 / 12, np.sqrt(3 * light), 0.17883277 * np.log(np.abs(12 * light - 0.28466892)) + 0.55991073)
for name, signal, transfer in ("pq.heic", pq, 16), ("hlg.heic", hlg, 18):
    codes = {"color_primaries": 9, "transfer_characteristics": transfer, "matrix_coefficients": 9}
    heic(name, "RGB;16", (signal * 65535).astype(np.uint16), quality=90, **codes)
pillow_heif.options.GRID_TILE_SIZE = 80
heic("grid.heic", "RGB", SCENE)

through("avifenc --grid 3x2 --yuv 420", "grid-alpha.avif", clear)
through("avifenc --depth 12 --yuv 422 --range limited --cicp 1/13/9", "12-bit.avif", upright)
framed = ImageOps.expand(sideways, (8, 16, 40, 32))
through("avifenc --crop 8,16,128,192 --irot 3", "cropped.avif", framed)
sequence = (HERE / "animated.avif").read_bytes()
(HERE / "track-only.avif").write_bytes(sequence.replace(b"meta", b"free", 1))

through("cjxl -d 0.5", "bare.jxl", upright)
through("cjxl -d 0 --container=1", "alpha.jxl", clear)
through("cjxl -d 0", "profile.jxl", swapped, icc_profile=swapped_profile)
subprocess.run(["cjxl", HERE / "turned-dated.jpg", HERE / "turned-dated.jxl"], check=True, capture_output=True)
