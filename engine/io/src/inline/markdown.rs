//! Markdown tables, in Pathway's style or GitHub's.

use rillway_data::{Result, Type, Value, bail, limit_columns};

use crate::cell;

/// The header's names, and rows of as many cells.
pub fn split(text: &str) -> Result<(Vec<String>, Vec<Vec<Value>>)> {
    let mut lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let is_rule = |line: &&str| line.contains("---") && line.chars().all(|c| "|-: \t".contains(c));
    let github = lines.get(1).is_some_and(is_rule);
    if github {
        lines.remove(1);
    }
    let mut lines = lines.into_iter().map(|line| cells(line, github));
    let Some(names) = lines.next() else { bail!("the table has no header") };
    limit_columns(names.len())?;
    let row = |(number, mut cells): (usize, Vec<String>)| {
        if cells.iter().skip(names.len()).any(|cell| !cell.is_empty()) {
            bail!("row {} has {} cells, but the header has {}", number + 1, cells.len(), names.len());
        }
        cells.resize(names.len(), String::new());
        let value = |cell: String| if cell.is_empty() || cell == "None" { Value::Null } else { cell.into() };
        Ok(cells.into_iter().map(value).collect())
    };
    let rows = lines.enumerate().map(row).collect::<Result<_>>()?;
    Ok((names, rows))
}

fn cells(mut line: &str, github: bool) -> Vec<String> {
    if github {
        line = line.strip_prefix('|').unwrap_or(line);
        line = line.strip_suffix('|').filter(|rest| !rest.ends_with('\\')).unwrap_or(line);
    }
    let mut cells: Vec<String> = Vec::new();
    for part in line.split('|') {
        match cells.last_mut() {
            Some(last) if github && last.ends_with('\\') => {
                last.pop();
                last.extend(["|", part]);
            }
            _ => cells.push(part.into()),
        }
    }
    cells.iter().map(|cell| cell.trim().into()).collect()
}

/// The type that a cell's text suggests.
pub fn type_of(cell: &Value) -> Type {
    let Some(text) = cell.as_str() else { return Type::Null };
    let numeric = text.contains(|c: char| c.is_ascii_digit()) || matches!(text, "inf" | "-inf" | "NaN");
    match text {
        "True" | "False" | "true" | "false" => Type::Bool,
        _ if text.parse::<i64>().is_ok() => Type::Int,
        // A float would lose digits of a whole number beyond 64 bits.
        _ if text.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit()) => Type::String,
        _ if numeric && text.parse::<f64>().is_ok() => Type::Float,
        _ => Type::String,
    }
}

pub fn admit(ty: &Type, cell: &Value) -> Result<Value> {
    match (ty.required(), cell.as_str()) {
        (_, None) => ty.admit(cell),
        (Type::Bytes, Some(text)) => Ok(Value::Bytes(text.as_bytes().into())),
        (Type::Any, Some(text)) => cell::parse(ty, text, cell::Spelling::default())
            .or_else(|_| cell::parse(&type_of(cell), text, cell::Spelling::default())),
        (_, Some(text)) => cell::parse(ty, text, cell::Spelling::default()),
    }
}
