//! `.str`: the methods that look for a place in a string. Positions count code points, as Python's do.

use regex_lite::{Regex, RegexBuilder};
use rillway_data::Type::{Bool, Int};
use rillway_data::{Data, Result, Type, Value, bail};

use super::text::{TEXT, check_length};
use crate::Expr;
use crate::check::{Family, Use};

pub const FUNCTIONS: Family = &[
    ("str.startsWith", |used| test(used, |text, prefix| text.starts_with(prefix))),
    ("str.endsWith", |used| test(used, |text, suffix| text.ends_with(suffix))),
    ("str.contains", |used| test(used, |text, part| text.contains(part))),
    ("str.matches", matches),
    ("str.count", |used| search(used, 0, |text, part, _| places(text, part).count() as i64)),
    ("str.find", |used| {
        search(used, -1, |text, part, start| position(text, places(text, part).next(), start))
    }),
    ("str.rfind", |used| search(used, -1, |text, part, start| position(text, text.rfind(part), start))),
    ("str.slice", slice),
    ("str.replace", replace),
    ("str.split", split),
];

const END: &[i64; 1] = &[i64::MAX];

fn test(used: &mut Use, holds: fn(&str, &str) -> bool) -> Result<Expr> {
    used.takes(&[TEXT, TEXT])?;
    used.total(Bool, move |call| {
        let (texts, parts) = (call.strings(0), call.strings(1));
        Data::Bool((0..call.rows).map(|row| holds(texts.at(row), parts.at(row))).collect())
    })
}

fn compile(pattern: &str) -> Result<Regex> {
    const MAX_COMPILED_BYTES: usize = 1 << 20;
    let regex = RegexBuilder::new(pattern).size_limit(MAX_COMPILED_BYTES).build();
    regex.or_else(|error| bail!("the pattern {} is not valid: {error}", Value::from(pattern)))
}

fn matches(used: &mut Use) -> Result<Expr> {
    used.takes(&[TEXT, TEXT])?;
    let pattern = used.compiled(1, compile)?;
    used.partial(Bool, move |call| {
        let (texts, mut patterns) = (call.strings(0), pattern.reader(call));
        call.each_bool(|row| Ok(patterns.at(row)?.is_match(texts.at(row))))
    })
}

/// The byte offsets of the matches that do not overlap. Most parts are one byte, which needs no searcher.
fn places<'t>(text: &'t str, part: &'t str) -> impl Iterator<Item = usize> {
    let mut searcher = (part.len() != 1).then(|| text.match_indices(part));
    let mut bytes = text.bytes().enumerate();
    std::iter::from_fn(move || match &mut searcher {
        Some(searcher) => searcher.next().map(|(at, _)| at),
        None => bytes.find(|(_, byte)| *byte == part.as_bytes()[0]).map(|(at, _)| at),
    })
}

fn position(text: &str, byte: Option<usize>, start: i64) -> i64 {
    byte.map_or(-1, |byte| start + text[..byte].chars().count() as i64)
}

/// The text between two positions and where it starts, unless the start is past the end. A negative
/// position counts from the end.
fn window(text: &str, start: i64, end: i64) -> Option<(&str, i64)> {
    if (start, end) == (0, END[0]) {
        return Some((text, 0));
    }
    let ascii = text.is_ascii();
    let length = if ascii { text.len() } else { text.chars().count() } as i64;
    let forward = |at: i64| if at < 0 { (at + length).max(0) } else { at };
    let (start, end) = (forward(start), forward(end).min(length));
    let byte = |at: i64| match ascii {
        true => at as usize,
        false => text.char_indices().nth(at as usize).map_or(text.len(), |(byte, _)| byte),
    };
    (start <= end).then(|| (&text[byte(start)..byte(end)], start))
}

/// Lets a null stand for the start of the string where an end follows it.
fn default_start(used: &mut Use, arg: usize) {
    if let Some(start) = used.args.get_mut(arg).filter(|start| start.ty == Type::Null) {
        *start = Expr::constant(Value::Int(0), Int);
    }
}

fn search(used: &mut Use, outside: i64, find: fn(&str, &str, i64) -> i64) -> Result<Expr> {
    default_start(used, 2);
    used.fit(2, &[&[TEXT, TEXT, Int, Int]])?;
    used.total(Int, move |call| {
        let (texts, parts, starts, ends) =
            (call.strings(0), call.strings(1), call.ints_or(2, &[0]), call.ints_or(3, END));
        let found = |row| {
            window(texts.at(row), starts.at(row), ends.at(row))
                .map_or(outside, |(text, start)| find(text, parts.at(row), start))
        };
        Data::Int((0..call.rows).map(found).collect())
    })
}

fn slice(used: &mut Use) -> Result<Expr> {
    default_start(used, 1);
    used.fit(2, &[&[TEXT, Int, Int]])?;
    used.total(TEXT, |call| {
        let (texts, starts, ends) = (call.strings(0), call.ints(1), call.ints_or(2, END));
        let part = |row| window(texts.at(row), starts.at(row), ends.at(row)).map_or("", |(text, _)| text);
        Data::Text((0..call.rows).map(part).collect())
    })
}

fn replace(used: &mut Use) -> Result<Expr> {
    used.fit(3, &[&[TEXT, TEXT, TEXT, Int]])?;
    used.partial(TEXT, |call| {
        let (texts, olds, news, counts) =
            (call.strings(0), call.strings(1), call.strings(2), call.ints_or(3, &[-1]));
        call.each_string(&mut |row, out| {
            let (text, old, new) = (texts.at(row), olds.at(row), news.at(row));
            let (mut copied, mut length) = (0, text.len() as u64);
            for at in places(text, old).take(usize::try_from(counts.at(row)).unwrap_or(usize::MAX)) {
                if new.len() > old.len() {
                    length += (new.len() - old.len()) as u64;
                    check_length(length)?;
                }
                out.push_str(&text[copied..at]);
                out.push_str(new);
                copied = at + old.len();
            }
            out.push_str(&text[copied..]);
            Ok(())
        })
    })
}

fn split(used: &mut Use) -> Result<Expr> {
    used.takes(&[TEXT, TEXT])?;
    let separator = used.compiled(1, |text| {
        if text.is_empty() { bail!("the separator is empty") } else { Ok(text.to_owned()) }
    })?;
    used.partial(TEXT.list(), move |call| {
        let (texts, mut separators, mut parts) = (call.strings(0), separator.reader(call), Vec::new());
        call.each_value(&mut |row| {
            let (text, separator, mut start) = (texts.at(row), separators.at(row)?, 0);
            for end in places(text, separator).chain([text.len()]) {
                parts.push(Value::from(&text[start..end]));
                start = end + separator.len();
            }
            Ok(Value::List(parts.drain(..).collect()))
        })
    })
}
