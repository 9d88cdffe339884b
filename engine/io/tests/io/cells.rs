//! Seeded noise in the spellings of numbers, dates and the rest.

use rillway_io::cell::{self, Decimal, Spelling};

use crate::support::{jumble, schema};

#[test]
fn a_cell_is_refused_or_survives_being_written_and_read() {
    let numbers =
        ["1", "0", "234", "9223372036854775807", ".", ",", " ", "\u{a0}", "-", "+", "e", "'", "é", "NaN"];
    let dates = [
        "2025", "3", "14", "03", "99999", "/", "/", ".", "-", "-", " ", "Mar", "T", " 2:30", ":", "PM", "Z",
        "é",
    ];
    let starts = ["", "", "2025-03-", "14/03/2025", "14 Mar ", "2025-03-14 2:30"];
    let others = ["P", "T", "1", "9999999999", "H", "s", "-", ".", "[", "]", ",", "\"", "AQ==", "^", "é"];
    let mut random = fastrand::Rng::with_seed(1);
    for (fields, starts, parts) in [
        ("a: int, b: float", &[""][..], &numbers[..]),
        ("a: datetime, b: datetimeUtc", &starts, &dates),
        ("a: duration, b: bytes, c: int[], d: json", &["", "PT1", "[1"], &others),
    ] {
        for ty in schema(fields).into_iter().map(|field| field.ty) {
            let mut read = 0;
            for _ in 0..20_000 {
                let text = random.choice(starts).unwrap().to_string() + &jumble(&mut random, parts, 6);
                let decimal = random.choice([Decimal::Point, Decimal::Comma, Decimal::Unknown]).unwrap();
                let spelling =
                    Spelling { decimal, day_first: random.choice([None, Some(true), Some(false)]).unwrap() };
                let Ok(value) = cell::parse(&ty, &text, spelling) else { continue };
                let again = cell::from_json(&ty, &cell::to_json(&ty, &value), Spelling::default());
                assert_eq!(again, Ok(value), "{text:?} as {ty}");
                read += 1;
            }
            assert!(read > 10, "{ty}");
        }
    }
}
