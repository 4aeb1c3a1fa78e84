//! Prints the vector of each line of input, `photo PATH` or `text WORDS`, as JSON. The argument names
//! the extractor. `bench/fidelity.py` compares these with PyTorch. With `--kernels`, lists this
//! machine's kernels.

use findspot_vision::{Cores, Features, Kernel, ModelStore, decode};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let argument = std::env::args().nth(1).unwrap_or_default();
    if argument == "--kernels" {
        Kernel::available().iter().for_each(|kernel| println!("{}", kernel.name()));
        return Ok(());
    }
    let features = Features::named(&argument).ok_or("name an extractor")?;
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
