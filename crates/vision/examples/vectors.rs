//! Prints the `siglip2` vector of each line of input, `photo PATH` or `text WORDS`, as JSON.
//! `bench/fidelity.py` compares these with PyTorch. With `--kernels`, lists this machine's kernels.

use findspot_vision::{Cores, Features, Kernel, ModelStore, decode};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    if std::env::args().any(|argument| argument == "--kernels") {
        Kernel::available().iter().for_each(|kernel| println!("{}", kernel.name()));
        return Ok(());
    }
    let features = Features::Siglip2;
    let extractor = features.load(&ModelStore::from_environment()?)?;
    for line in std::io::stdin().lines() {
        let vector = match line?.split_once(' ') {
            Some(("text", words)) => extractor.describe_text(words, Cores::All)?,
            Some(("photo", path)) => {
                let photo = decode(&std::fs::read(path)?, path.as_ref(), features.short_side())?;
                extractor.extract(&photo.pixels, &[], Cores::All).whole.vector
            }
            _ => return Err("a line must start with `photo ` or `text `".into()),
        };
        println!("{}", serde_json::to_string(&vector)?);
    }
    Ok(())
}
