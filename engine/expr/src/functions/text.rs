//! `.str`: the methods that change a string or read a value from it. They count by code point.

use rillway_data::Type::{Bool, Float, Int};
use rillway_data::{Data, Error, Result, Texts, Type, Value, bail};

use crate::Expr;
use crate::check::{Family, Use};
use crate::kernel::{Call, Nulls, boxed};

pub const TEXT: Type = Type::String;

pub const FUNCTIONS: Family = &[
    ("str.len", |used| {
        used.takes(&[TEXT])?;
        used.total(Int, |call| Data::Int(lengths(call.arg(0).as_texts())))
    }),
    ("str.lower", |used| recase(used, str::to_ascii_lowercase, str::to_lowercase)),
    ("str.upper", |used| recase(used, str::to_ascii_uppercase, str::to_uppercase)),
    ("str.title", |used| rewrite(used, title)),
    ("str.swapCase", |used| rewrite(used, swap_case)),
    ("str.reversed", |used| rewrite(used, |text, out| out.extend(text.chars().rev()))),
    ("str.strip", |used| {
        used.fit(1, &[&[TEXT, TEXT]])?;
        part(used, |text, chars| match chars {
            Some(chars) => text.trim_matches(|c| chars.contains(c)),
            None => text.trim_matches(|c: char| c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)),
        })
    }),
    ("str.removePrefix", |used| {
        used.takes(&[TEXT, TEXT])?;
        part(used, |text, prefix| prefix.and_then(|prefix| text.strip_prefix(prefix)).unwrap_or(text))
    }),
    ("str.removeSuffix", |used| {
        used.takes(&[TEXT, TEXT])?;
        part(used, |text, suffix| suffix.and_then(|suffix| text.strip_suffix(suffix)).unwrap_or(text))
    }),
    ("str.parseInt", |used| parse(used, Int, Box::new(|text| parse_int(text).map(Value::Int)))),
    ("str.parseFloat", |used| parse(used, Float, Box::new(|text| parse_float(text).map(Value::float)))),
    ("str.parseBool", parse_bool),
];

/// Refuses to make a string of `bytes` bytes if that is past the limit.
pub fn check_length(bytes: u64) -> Result<()> {
    const MAX_MEBIBYTES: u64 = 64;
    if bytes > MAX_MEBIBYTES << 20 {
        bail!("the string would be longer than {MAX_MEBIBYTES} MiB");
    }
    Ok(())
}

pub fn concatenate(call: &mut Call) -> Data {
    let (left, right) = (call.strings(0), call.strings(1));
    call.each_string(&mut |row, out| {
        let (left, right) = (left.at(row), right.at(row));
        check_length(left.len() as u64 + right.len() as u64)?;
        out.push_str(left);
        out.push_str(right);
        Ok(())
    })
}

/// The string is argument `text`, and the count is the other one.
pub fn repeat(call: &mut Call, text: usize) -> Data {
    let (texts, counts) = (call.strings(text), call.ints(1 - text));
    call.each_string(&mut |row, out| {
        let text = texts.at(row);
        let count = if text.is_empty() { 0 } else { counts.at(row).max(0) as u64 };
        check_length(count.saturating_mul(text.len() as u64))?;
        (0..count).for_each(|_| out.push_str(text));
        Ok(())
    })
}

fn lengths(texts: &Texts) -> Vec<i64> {
    match texts.parts() {
        (all, offsets) if all.is_ascii() => {
            offsets.windows(2).map(|span| (span[1] - span[0]) as i64).collect()
        }
        _ => texts.iter().map(|text| text.chars().count() as i64).collect(),
    }
}

/// ASCII keeps its length in another case, so such a column is converted in one piece.
fn recase(used: &mut Use, ascii: fn(&str) -> String, unicode: fn(&str) -> String) -> Result<Expr> {
    used.takes(&[TEXT])?;
    used.total(TEXT, move |call| {
        let texts = call.arg(0).as_texts();
        let (all, offsets) = texts.parts();
        let whole = all.is_ascii().then(|| Texts::from_parts(ascii(all), offsets.to_vec())).flatten();
        whole.map(Data::Text).unwrap_or_else(|| {
            call.each_string(&mut |row, out| {
                out.push_str(&unicode(texts.get(row)));
                Ok(())
            })
        })
    })
}

fn rewrite(used: &mut Use, write: fn(&str, &mut String)) -> Result<Expr> {
    used.takes(&[TEXT])?;
    used.total(TEXT, move |call| {
        let texts = call.strings(0);
        call.each_string(&mut |row, out| {
            write(texts.at(row), out);
            Ok(())
        })
    })
}

/// Writes each character in lower case, unless `otherwise` has written it. Only the whole string shows which
/// form a Greek sigma takes.
fn lower_unless(text: &str, out: &mut String, mut otherwise: impl FnMut(char, &mut String) -> bool) {
    let lowered = text.to_lowercase();
    let mut lowered = lowered.chars();
    for c in text.chars() {
        let small = lowered.by_ref().take(c.to_lowercase().len());
        if otherwise(c, out) { small.for_each(drop) } else { out.extend(small) }
    }
}

fn title(text: &str, out: &mut String) {
    let mut in_word = false;
    lower_unless(text, out, |c, out| {
        let begins_word = !std::mem::replace(&mut in_word, c.is_lowercase() || c.is_uppercase());
        match c {
            _ if !begins_word => {}
            // These digraphs have a form of their own for the start of a word.
            'Ǆ'..='ǌ' | 'Ǳ'..='ǳ' => {
                out.extend(['ǅ', 'ǈ', 'ǋ', 'ǲ'].iter().find(|form| u32::from(**form) + 1 >= c.into()))
            }
            _ => {
                // A capital such as that of "ß" is several letters, of which only the first stays one.
                let mut capital = c.to_uppercase();
                out.extend(capital.next());
                out.extend(capital.flat_map(char::to_lowercase));
            }
        }
        begins_word
    });
}

fn swap_case(text: &str, out: &mut String) {
    lower_unless(text, out, |c, out| {
        if !c.is_uppercase() {
            out.extend(c.to_uppercase());
        }
        !c.is_uppercase()
    });
}

/// A part of the string, chosen with the help of a second one if that is given.
fn part(used: &mut Use, choose: for<'t> fn(&'t str, Option<&str>) -> &'t str) -> Result<Expr> {
    used.total(TEXT, move |call| {
        let (texts, others) = (call.strings(0), (call.arity() > 1).then(|| call.strings(1)));
        Data::Text(
            (0..call.rows).map(|row| choose(texts.at(row), others.map(|others| others.at(row)))).collect(),
        )
    })
}

pub fn parse_int(text: &str) -> Result<i64> {
    text.trim().parse().map_err(|_| Error::new("the text is not an int"))
}

pub fn parse_float(text: &str) -> Result<f64> {
    text.trim().parse().map_err(|_| Error::new("the text is not a float"))
}

type Parser = Box<dyn Fn(&str) -> Result<Value> + Send + Sync>;

fn parse(used: &mut Use, ty: Type, read: Parser) -> Result<Expr> {
    used.takes(&[TEXT])?;
    let optional = used.options.flag("optional")?.unwrap_or(false);
    let run = boxed(move |call| {
        let texts = call.strings(0);
        call.each_value(&mut |row| {
            read(texts.at(row)).or_else(|error| if optional { Ok(Value::Null) } else { Err(error) })
        })
    });
    used.kernel(ty.optional_if(optional), Nulls::Spread, !optional, run)
}

fn parse_bool(used: &mut Use) -> Result<Expr> {
    let mut words: Vec<(String, bool)> = Vec::new();
    for (option, flag, usual) in [
        ("trueValues", true, ["on", "true", "yes", "1"]),
        ("falseValues", false, ["off", "false", "no", "0"]),
    ] {
        let given = used.options.names(option)?.unwrap_or(usual.to_vec());
        words.extend(given.iter().map(|word| (word.to_lowercase(), flag)));
    }
    let read = move |text: &str| {
        let text = text.trim();
        let lowered = (!text.is_ascii()).then(|| text.to_lowercase());
        match words.iter().find(|(word, _)| word.eq_ignore_ascii_case(lowered.as_deref().unwrap_or(text))) {
            Some((_, flag)) => Ok(Value::Bool(*flag)),
            None => bail!("the text is in neither trueValues nor falseValues"),
        }
    };
    parse(used, Bool, Box::new(read))
}
