import io
import multiprocessing
import pickle

import numpy as np
import pytest
from PIL import Image

import findspot
from scenes import BLUE, LEFT, RED, command, scene


@pytest.fixture(scope="module")
def extractor():
    return findspot.Extractor("correlogram")


def test_every_form_of_an_image_gives_the_regions_of_the_command_line(extractor, library, photos):
    path = photos / "both-1.png"
    expected, image = extractor.extract(path), Image.open(path)
    assert expected.boxes == pytest.approx(
        np.array([line["box"] for line in command(library.path, "regions", path)]), abs=1e-4
    )
    assert (expected.size, expected.masks.dtype, expected.vectors.dtype) == ((160, 120), bool, np.float32)
    assert expected.vectors.shape == (len(expected.masks), extractor.dimensions)
    pixels = np.asarray(image)
    backwards = pixels[:, ::-1, ::-1].copy()[:, ::-1, ::-1]
    forms = [str(path), path.read_bytes(), image, image.convert("RGBA"), pixels, backwards, pixels / 255]
    for form in [*forms, pixels.astype(np.uint16) * 257, pixels.astype(np.int64)]:
        found = extractor(form)
        assert np.array_equal(found.vectors, expected.vectors) and np.array_equal(found.masks, expected.masks)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGBA", "I;16"])
def test_a_pil_image_of_any_mode_is_its_file(extractor, mode):
    image, file, exif = scene(0, RED, BLUE), io.BytesIO(), Image.Exif()
    if mode == "I;16":
        image = Image.fromarray(np.asarray(image.convert("L")).astype(np.uint16) * 257)
    image = image.convert(mode)
    if mode.endswith("A"):
        image.putalpha(Image.linear_gradient("L").resize(image.size))
    exif[0x0112] = 6
    image.save(file, "PNG", exif=exif, **({"transparency": 0} if mode == "P" else {}))
    expected, found = extractor(file.getvalue()), extractor(Image.open(file))
    assert found.size == (120, 160) and np.array_equal(found.vectors, expected.vectors)


def test_masks_and_boxes_lie_on_the_thing(extractor):
    image = scene(0, RED, None)
    found = extractor.extract(image, [LEFT], fine_masks=True)
    region = np.abs(found.vectors - found.box_vectors[0]).sum(axis=1).argmin()
    is_red = np.asarray(image)[..., 0] > 200
    assert found.masks.shape[1:] == (120, 160) and (found.masks.sum(axis=0) == 1).all()
    assert (found.masks[region] & is_red).sum() > 0.85 * (found.masks[region] | is_red).sum()


@pytest.mark.parametrize(
    ("image", "error"),
    [
        (np.zeros((3, 64, 64)), findspot.InputError),
        (np.zeros((0, 5, 3), np.uint8), findspot.InputError),
        (np.full((8, 8, 3), 200.0), findspot.InputError),
        (np.full((8, 8), np.nan), findspot.InputError),
        (b"no image", findspot.PhotoError),
        ("/no/such.png", FileNotFoundError),
        (None, TypeError),
    ],
)
def test_what_is_no_image_is_refused(extractor, image, error):
    with pytest.raises(error):
        extractor(image)


def test_words_and_regions_meet_in_pickled_and_forked_copies():
    extractor, image = findspot.Extractor(), scene(1, RED, BLUE)
    expected = extractor(image, [LEFT])
    fits = extractor.text(["red square", "blue square"]) @ expected.box_vectors[0]
    assert fits[0] > fits[1] and extractor.text("red square").shape == (768,)
    assert np.array_equal(pickle.loads(pickle.dumps(extractor))(image).whole, expected.whole)

    forking = multiprocessing.get_context("fork")
    answers = forking.Queue()
    forking.Process(target=lambda: answers.put(extractor(image).whole), daemon=True).start()
    assert np.array_equal(answers.get(timeout=60), expected.whole)
