use std::path::Path;

use fastrand::Rng;

use super::parse::{MAX_CHARACTERS, MAX_DEPTH, MAX_TERMS};
use super::*;
use crate::ContentId;

const ON_DISK: [&str; 6] = ["My trip", "My trip/a.jpg", "IMG (1).jpg", "odd#3", "cats AND dogs.jpg", "My"];

fn parse(text: &str) -> Result<Query, SyntaxError> {
    Query::parse_with(text, &|path| ON_DISK.iter().any(|known| Path::new(known) == path))
}

#[test]
fn what_users_type_means_what_they_expect() {
    let cases = [
        ("red  car", r#""red car""#),
        ("fish and chips", r#""fish and chips""#),
        (r#""fish AND chips""#, r#""fish AND chips""#),
        ("“fish AND chips”", r#""fish AND chips""#),
        (r#"12" record at 10:30"#, r#""12"" record at 10:30""#),
        ("a OR b AND c", r#""a" OR ("b" AND "c")"#),
        ("(a OR b)AND NOT(c)", r#"("a" OR "b") AND NOT "c""#),
        ("cat NOT black dog", r#""cat" AND NOT "black dog""#),
        ("ANDES ORCA", r#""ANDES ORCA""#),
        ("dog after:2023-05 Before:2024", r#""dog" AND after:2023-05-01 AND before:2024-01-01"#),
        ("like:a.jpg#3 OR like:b.jpg@0,.25,1,1", r##"like:"a.jpg"#3 OR like:"b.jpg"@0,0.25,1,1"##),
        (r##"like:"My trip/a.jpg"@0.1,0.2,0.5,0.9"##, r##"like:"My trip/a.jpg"@0.1,0.2,0.5,0.9"##),
        ("like:My trip/a.jpg@0.1,0.2,0.5,0.9 sea", r##"like:"My trip/a.jpg"@0.1,0.2,0.5,0.9 AND "sea""##),
        ("(like:IMG (1).jpg#2)", r##"like:"IMG (1).jpg"#2"##),
        ("like:cats AND dogs.jpg AND bird", r##"like:"cats AND dogs.jpg" AND "bird""##),
        ("like:odd#3", r##"like:"odd#3""##),
        ("like:odd#3#4", r##"like:"odd#3"#4"##),
        ("like:icon@2x.png", r##"like:"icon@2x.png""##),
        ("in:My trip boat", r#"in:"My trip" AND "boat""#),
        (
            r#"keyword:"my cat" name:IMG_20* cluster:17"#,
            r#"keyword:"my cat" AND name:"IMG_20*" AND cluster:17"#,
        ),
    ];
    for (text, meaning) in cases {
        assert_eq!(parse(text).unwrap().to_string(), meaning, "{text}");
    }
}

#[test]
fn an_error_points_at_its_place() {
    let cases = [
        ("^", "expected something"),
        ("cat AND ^", "expected something"),
        ("^OR cat", "expected something"),
        ("猫 AND ^OR dog", "expected something"),
        ("cat (^)", "expected something"),
        ("a ^(b OR c", "never closed"),
        ("a ^) b", "closes no"),
        ("a ^\"b", "never closed"),
        ("^\" \"", "nothing between"),
        ("like:^ a.jpg", "expected a value"),
        ("like:a.jpg^#0", "region's number"),
        ("like:a.jpg^@10,20,300,400", "fractions"),
        ("like:a.jpg^@0.5,0,0.1,1", "left < right"),
        ("like:a.jpg^@0,0,1", "expected a box"),
        ("like:\"a.jpg\"^x", "after the quoted path"),
        ("cluster:^seven", "number"),
        ("after:^2023-13", "a date"),
        ("before:^01/02/2024", "a date"),
    ];
    for (marked, message) in cases {
        let error = parse(&marked.replace('^', "")).unwrap_err();
        assert_eq!(Some(error.place), marked.chars().position(|character| character == '^'), "{marked}");
        assert!(error.message.contains(message), "{marked}: {error}");
    }
    let shown = parse("猫 AND OR dog").unwrap_err().to_string();
    assert!(shown.ends_with("\n  猫 AND OR dog\n         ^"), "{shown}");
}

#[test]
fn each_limit_is_where_it_is_stated() {
    let nested = |depth| format!("{}a{}", "(".repeat(depth), ")".repeat(depth));
    let builders: [(&dyn Fn(usize) -> String, usize); 4] = [
        (&nested, MAX_DEPTH),
        (&|depth| "NOT ".repeat(depth) + "a", MAX_DEPTH),
        (&|terms| vec!["a"; terms].join(" OR "), MAX_TERMS),
        (&|length| "é".repeat(length), MAX_CHARACTERS),
    ];
    for (build, limit) in builders {
        assert!(parse(&build(limit)).is_ok());
        assert!(parse(&build(limit + 1)).unwrap_err().message.contains(&limit.to_string()));
    }
}

fn random_text(rng: &mut Rng) -> String {
    let pieces = [
        "a", "猫", " ", "\"", "“", "”", "(", ")", " AND ", " OR ", "NOT ", "like:", "in:", "after:", "2020",
        "#", "3", "@", "0,0,1,1", "\\", "\n", "My trip", "cluster:",
    ];
    (0..rng.usize(1..8)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
}

fn random_query(rng: &mut Rng, depth: usize) -> Query {
    let text = format!("{}x", random_text(rng));
    let date = jiff::civil::date(rng.i16(1000..3000), rng.i8(1..=12), rng.i8(1..=28));
    let rect = Rect::new([rng.f32() * 0.4, rng.f32() * 0.4, 0.5 + rng.f32() * 0.5, 1.0]).unwrap();
    let parts = |rng: &mut Rng| (0..rng.usize(2..4)).map(|_| random_query(rng, depth - 1)).collect();
    match rng.usize(..if depth == 0 { 10 } else { 22 }) {
        0 => Query::Term(Term::Text(text)),
        1 => Query::Term(Term::Like { photo: PhotoName::Id(ContentId(rng.u64(..))), part: Part::Whole }),
        2 => Query::Term(Term::Like {
            photo: PhotoName::Path(text.into()),
            part: Part::Region(rng.usize(1..99)),
        }),
        3 => Query::Term(Term::Like { photo: PhotoName::Path(text.into()), part: Part::Box(rect) }),
        4 => Query::Term(Term::Cluster(rng.u32(..))),
        5 => Query::Term(Term::Keyword(text)),
        6 => Query::Filter(Filter::In(text.into())),
        7 => Query::Filter(Filter::Name(text)),
        8 => Query::Filter(Filter::After(date)),
        9 => Query::Filter(Filter::Before(date)),
        10..14 => Query::And(parts(rng)),
        14..18 => Query::Or(parts(rng)),
        _ => Query::Not(Box::new(random_query(rng, depth - 1))),
    }
}

#[test]
fn any_query_survives_printing_and_parsing() {
    for seed in 0..3000 {
        let query = random_query(&mut Rng::with_seed(seed), 3);
        assert_eq!(parse(&query.to_string()), Ok(query), "seed {seed}");
    }
}

#[test]
fn any_text_parses_to_a_stable_query_or_fails_within_itself() {
    let mut parsed = 0;
    for seed in 0..20_000 {
        let text = random_text(&mut Rng::with_seed(seed));
        match parse(&text) {
            Ok(query) => {
                assert_eq!(parse(&query.to_string()), Ok(query), "{text:?}");
                parsed += 1;
            }
            Err(error) => assert!(error.place <= text.chars().count() && error.to_string().ends_with('^')),
        }
    }
    assert!(parsed > 2000);
}
