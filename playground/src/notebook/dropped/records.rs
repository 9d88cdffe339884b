//! Reads a data file, gives each column the narrowest type that loses nothing, and writes it as code.

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

const MAX_COLUMNS: usize = 1000;
/// Sparse JSON Lines can have far more cells than bytes.
const MAX_CELLS: usize = 3_000_000;
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

pub struct Records {
    names: Vec<String>,
    /// A row that is shorter than `names` ends in nulls.
    rows: Vec<Vec<Value>>,
}

impl Records {
    pub fn from_csv(text: &str) -> Result<Records, String> {
        let header = text.lines().next().unwrap_or_default();
        let unquoted =
            |byte: &u8| header.split('"').step_by(2).flat_map(str::bytes).filter(|b| b == byte).count();
        let delimiter = [b'\t', b';', b','].into_iter().max_by_key(unquoted).unwrap_or(b',');
        let mut reader = csv::ReaderBuilder::new().delimiter(delimiter).from_reader(text.as_bytes());
        let mut names = IndexSet::new();
        for (at, name) in reader.headers().map_err(|error| error.to_string())?.iter().enumerate() {
            let name = if name.trim().is_empty() { format!("column{}", at + 1) } else { name.trim().into() };
            if let Some(twice) = names.replace(name) {
                return Err(format!("two columns are named {twice}"));
            }
        }
        let texts: Vec<_> = reader.records().collect::<Result<_, _>>().map_err(|error| error.to_string())?;
        // The reader takes all that follows an open quote as one cell.
        let runs_on =
            |last: &&csv::StringRecord| last.iter().next_back().is_some_and(|cell| cell.contains('\n'));
        if let Some(last) = texts.last().filter(runs_on).filter(|_| !text.trim_end().ends_with('"')) {
            return Err(format!(
                "a quote in line {} is never closed",
                last.position().map_or(0, csv::Position::line)
            ));
        }
        check_size(names.len(), texts.len())?;
        let mut rows = vec![Vec::new(); texts.len()];
        for column in 0..names.len() {
            let cells = || texts.iter().map(|record| &record[column]);
            let typed: Option<Vec<Value>> = cells().map(scalar).collect();
            let typed = typed.filter(|values| !type_of(values.iter()).starts_with("json"));
            let values = typed.unwrap_or_else(|| cells().map(Value::from).collect());
            rows.iter_mut().zip(values).for_each(|(row, value)| row.push(value));
        }
        Records { names: names.into_iter().collect(), rows }.checked()
    }

    pub fn from_json_lines(text: &str) -> Result<Records, String> {
        let (mut names, mut rows) = (IndexSet::new(), Vec::new());
        for object in serde_json::Deserializer::from_str(text).into_iter::<IndexMap<String, Value>>() {
            let mut object = object.map_err(|error| error.to_string())?;
            names.extend(object.keys().cloned());
            check_size(names.len(), rows.len())?;
            rows.push(names.iter().map(|name| object.swap_remove(name).unwrap_or_default()).collect());
        }
        Records { names: names.into_iter().collect(), rows }.checked()
    }

    fn checked(self) -> Result<Records, String> {
        check_size(self.names.len(), self.rows.len())?;
        if self.names.is_empty() { Err("it has no columns".into()) } else { Ok(self) }
    }

    pub fn code(&self, variable: &str) -> String {
        let (mut schema, mut fields) = (Vec::new(), Vec::new());
        for (at, name) in self.names.iter().enumerate() {
            fields.push(format!("{}: r[{at}]", key(name)));
            if !["__time__", "__diff__"].contains(&&**name) {
                let cells = self.rows.iter().map(|row| row.get(at).unwrap_or(&Value::Null));
                schema.push(format!("{}: \"{}\"", key(name), type_of(cells)));
            }
        }
        // Left to itself, `tableFromRows` makes `id` the key, and rows that share one would replace each other.
        let ids = self.names.iter().position(|name| name == "id").filter(|_| schema.len() == fields.len());
        let distinct = |at: usize| self.rows.iter().map(|row| row.get(at)).collect::<IndexSet<_>>().len();
        let keyless =
            if ids.is_some_and(|at| distinct(at) < self.rows.len()) { ", primaryKey: []" } else { "" };
        let line =
            |row: &Vec<Value>| format!("    [{}],\n", row.iter().map(literal).collect::<Vec<_>>().join(", "));
        format!(
            "const {variable} = rw.tableFromRows(\n  [\n{}  ].map((r) => ({{ {} }})),\n  \
             {{ schema: {{ {} }}{keyless} }},\n);\n\
             await {variable}.print();",
            self.rows.iter().map(line).collect::<String>(),
            fields.join(", "),
            schema.join(", "),
        )
    }
}

fn check_size(columns: usize, rows: usize) -> Result<(), String> {
    if columns > MAX_COLUMNS || columns * rows > MAX_CELLS {
        return Err(format!("it has more than {MAX_COLUMNS} columns or {MAX_CELLS} cells"));
    }
    Ok(())
}

/// What a CSV cell spells, unless it is text. A number with a leading zero or too many digits is text.
fn scalar(cell: &str) -> Option<Value> {
    let cell = cell.trim();
    if cell.is_empty() {
        return Some(Value::Null);
    }
    match serde_json::from_str(&cell.to_ascii_lowercase()).ok()? {
        Value::Number(number) if !number.is_i64() && !cell.contains(['.', 'e', 'E']) => None,
        value @ (Value::Number(_) | Value::Bool(_)) => Some(value),
        _ => None,
    }
}

fn type_of<'a>(cells: impl Iterator<Item = &'a Value>) -> String {
    let (mut found, mut optional) = (None, "");
    for cell in cells {
        let own = match cell {
            Value::Null => {
                optional = "?";
                continue;
            }
            Value::Bool(_) => "bool",
            Value::Number(number) if number.is_i64() => "int",
            Value::Number(_) => "float",
            Value::String(_) => "string",
            Value::Array(_) | Value::Object(_) => "json",
        };
        found = Some(match (found.unwrap_or(own), own) {
            (former, own) if former == own => own,
            ("int", "float") | ("float", "int") => "float",
            _ => "json",
        });
    }
    format!("{}{optional}", found.unwrap_or("string"))
}

fn key(name: &str) -> String {
    match name {
        // In any other form this sets the object's prototype.
        "__proto__" => format!("[\"{name}\"]"),
        _ if name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(super::is_name_part) => {
            name.into()
        }
        _ => Value::from(name).to_string(),
    }
}

fn literal(value: &Value) -> String {
    match value {
        Value::Number(number) if number.as_i64().is_some_and(|n| n.unsigned_abs() > MAX_SAFE_INTEGER) => {
            format!("{number}n")
        }
        Value::Array(items) => format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            let field = |(name, value): (&String, &Value)| format!("{}: {}", key(name), literal(value));
            format!("{{ {} }}", fields.iter().map(field).collect::<Vec<_>>().join(", "))
        }
        plain => plain.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::Records;

    #[test]
    fn csv_columns_get_types_that_lose_nothing() {
        let text =
            "zip;n;x;ok;first name\r\n01234;9007199254740993;1;TRUE;\"a;\n\"\"b\"\r\n99;;2.5;false;1\r\n";
        let code = Records::from_csv(text).unwrap().code("t");
        assert!(code.contains(r#"["01234", 9007199254740993n, 1, true, "a;\n\"b"],"#), "{code}");
        assert!(
            code.contains(r#"{ zip: "string", n: "int?", x: "float", ok: "bool", "first name": "string" }"#)
        );
    }

    #[test]
    fn json_lines_may_lack_fields() {
        let code =
            Records::from_json_lines("{\"b\":1}\n\n{\"a\":{\"__proto__\":2},\"b\":2}\n").unwrap().code("t");
        assert!(code.contains(r#"[2, { ["__proto__"]: 2 }],"#), "{code}");
        assert!(code.contains(r#"{ b: "int", a: "json?" }"#));
    }

    #[test]
    fn a_bad_record_is_named_by_its_line() {
        assert!(Records::from_csv("a,b\n1,2\n3\n").is_err_and(|error| error.contains("line: 3")));
        assert!(Records::from_csv("a,b\n1,\"2\n3,4\n").is_err_and(|error| error.contains("line 2")));
        assert!(Records::from_json_lines("{\"a\":1}\n[2]\n").is_err_and(|error| error.contains("line 2")));
    }
}
