//! The int8 model against PyTorch. `bench/fidelity.py --write-reference` makes the reference.

use findspot_mining::vector::dot;
use findspot_vision::{Cores, Features, ModelStore};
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

#[test]
#[ignore = "downloads the 1.5 GB model"]
fn vectors_agree_with_pytorch_and_with_the_stored_vocabulary() {
    let extractor = Features::Siglip2.load(&ModelStore::from_environment().unwrap()).unwrap();
    let reference: Vec<(String, Vec<f32>)> =
        serde_json::from_str(include_str!("siglip2_reference.json")).unwrap();
    assert_eq!(reference.len(), 7);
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
    let stored = findspot_vision::Vocabulary::words().zip(Features::Siglip2.vocabulary().unwrap().vectors());
    for (word, vector) in stored.step_by(20) {
        assert!(dot(vector, &extractor.describe_text(word, Cores::All).unwrap()) > 0.995, "{word}");
    }
}
