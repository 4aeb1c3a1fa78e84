//! The int8 models against PyTorch. `bench/fidelity.py --write-reference` makes the references.

use findspot_mining::vector::dot;
use findspot_vision::{Cores, Extractor, Features, ModelStore, Rect};
use image::{Rgb, RgbImage};

/// The same formula as in `bench/fidelity.py`.
fn pattern(number: u32) -> RgbImage {
    RgbImage::from_fn(300, 200, |x, y| {
        let in_disc = x.abs_diff(60 + 70 * number).pow(2) + y.abs_diff(90).pow(2) < 2500;
        let stripe = (x + number * y) / 25 % 2;
        Rgb(if in_disc { [230, 60 * number, 30] } else { [x * 255 / 300, 90 + 100 * stripe, y] }
            .map(|value| value as u8))
    })
}

/// Loads an extractor and compares it with a reference of `count` patterns' numbers and texts.
fn checked(features: Features, reference: &str, count: usize) -> Box<dyn Extractor> {
    let extractor = features.load(&ModelStore::from_environment().unwrap()).unwrap();
    let reference: Vec<(String, Vec<f32>)> = serde_json::from_str(reference).unwrap();
    assert_eq!(reference.len(), count);
    for (input, expected) in reference {
        let vector = match input.parse() {
            Ok(number) => {
                let extraction = extractor.extract(&pattern(number), &[], Cores::All);
                assert_eq!(extraction, extractor.extract(&pattern(number), &[], Cores::One));
                extraction.whole.vector
            }
            Err(_) => extractor.describe_text(&input, Cores::All).unwrap(),
        };
        assert!(dot(&vector, &expected) > 0.99, "{input}: {}", dot(&vector, &expected));
    }
    extractor
}

#[test]
#[ignore = "downloads the 88 MB model"]
fn dinov2_agrees_with_pytorch_and_takes_photos_of_any_shape() {
    let extractor = checked(Features::Dinov2, include_str!("dinov2_reference.json"), 3);
    for (width, height) in [(1, 1), (3000, 2), (90, 400)] {
        let photo = findspot_vision::resize(&pattern(1), width, height);
        let extraction = extractor.extract(&photo, &[Rect::new([0.1, 0.2, 0.5, 0.9]).unwrap()], Cores::All);
        let covered: f32 = extraction.regions.iter().map(|region| region.mask.area()).sum();
        let vector = &extraction.boxes[0].vector;
        assert!((covered - 1.0).abs() < 1e-4 && (dot(vector, vector) - 1.0).abs() < 1e-4, "{width}×{height}");
    }
    assert!(extractor.describe_text("red car", Cores::All).is_err());
}

#[test]
#[ignore = "downloads the 1.5 GB model"]
fn siglip2_agrees_with_pytorch_and_with_the_stored_vocabulary() {
    let extractor = checked(Features::Siglip2, include_str!("siglip2_reference.json"), 7);
    let stored = findspot_vision::Vocabulary::words().zip(Features::Siglip2.vocabulary().unwrap().vectors());
    for (word, vector) in stored.step_by(20) {
        assert!(dot(vector, &extractor.describe_text(word, Cores::All).unwrap()) > 0.995, "{word}");
    }
    let texts = ["a red car", "猫", "snow on a mountain", "dog", "tripod"];
    let each = texts.map(|text| extractor.describe_text(text, Cores::One).unwrap());
    for count in [3, 5] {
        assert!(extractor.describe_texts(&texts[..count], Cores::All).unwrap() == each[..count]);
    }
}
