//! Files as people save them.

use crate::support::file;

const FIELDS: &str = "unit_price: float, name: string, sold: bool, day: datetime";
const ROWS: &str = r#"+1.5,"é",true,"2025-03-14T00:00:00" +2,"b",false,"2025-04-15T00:00:00""#;
const CLEAN: &str = "unit_price,name,sold,day\n1.5,é,true,2025-03-14\n2,b,false,2025-04-15\n";

#[test]
fn they_give_the_rows_of_a_clean_one() {
    for text in [
        CLEAN.trim_end().into(),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', ", "),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace('\n', ",\n,,,,\n\n"),
        format!("Sales, spring\n\n{CLEAN}"),
        "Day,x, Name ,SOLD,Unit Price\n14.03.2025,,é,Yes, 1.50\n4/15/2025,,\"b\",N,\"2\"\n".into(),
    ] {
        let mut run = file("csv", &text, FIELDS, "", 1);
        assert_eq!((run.shown(), run.rejects), (ROWS.into(), vec![]), "{text}");
    }
}

#[test]
fn quotes_count_after_a_padded_delimiter() {
    for spaces in (1..140).map(|count| " ".repeat(count)) {
        let text = format!("n, name\n1,{spaces}\"a,\nb\"\n2,{spaces}5\" disk\n");
        let mut run = file("csv", text, "n: int, name: string", "", 1);
        assert_eq!((run.shown(), run.rejects), (r#"+1,"a,\nb" +2,"5\" disk""#.into(), vec![]));
    }
    assert_eq!(file("csv", "id, \"last, first\", \"n\"\n1, \"a, b\", 2\n", "n: int", "", 1).shown(), "+2");
}

#[test]
fn the_options_that_settle_a_spelling_apply_to_json_strings_too() {
    let text = "{\"x\": \"1.234\", \"at\": \"03/04/2025\"}\n{\"x\": 1.234, \"at\": \"2025-01-02\"}";
    let mut run =
        file("jsonlines", text, "x: float, at: datetime", r#""decimal": ",", "dateOrder": "dmy""#, 1);
    assert_eq!(run.shown(), r#"+1234,"2025-04-03T00:00:00" +1.234,"2025-01-02T00:00:00""#);
}

#[test]
fn other_encodings_are_known_by_their_mark_or_named() {
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_eq!(file("csv", utf16, FIELDS, "", 1).shown(), ROWS);
    let latin: Vec<u8> = CLEAN.chars().map(|c| c as u8).collect();
    assert_eq!(file("csv", latin, FIELDS, r#""encoding": "windows-1252""#, 1).shown(), ROWS);
}

#[test]
fn what_is_ambiguous_names_the_option_that_settles_it() {
    for (text, fields, option, value, rows) in [
        ("a\n\"1,234\"", "a: float", "decimal", ".", "+1234"),
        ("a;b\n1.234;x", "a: float", "decimal", ",", "+1234"),
        ("a\n03/04/2025", "a: datetime", "dateOrder", "dmy", r#"+"2025-04-03T00:00:00""#),
        ("a:b\n1:2", "a: int", "delimiter", ":", "+1"),
    ] {
        let mut run = file("csv", text, fields, "", 1);
        assert_eq!(run.shown(), "");
        assert!(run.rejects[0].contains(option), "{:?}", run.rejects);
        assert_eq!(file("csv", text, fields, &format!(r#""{option}": "{value}""#), 1).shown(), rows);
    }
}

#[test]
fn only_a_default_excuses_a_missing_column() {
    let mut run = file("csv", "a,nmae\n1,x\n", "a: int, name: string?", "", 1);
    assert_eq!(run.shown(), "");
    assert!(run.rejects[0].ends_with(r#"has no column "name"; did you mean "nmae"?"#));
    let defaults = r#""defaults": {"a": 7, "b": "none"}, "skipRows": 1"#;
    assert_eq!(
        file("csv", "a\na,c\n1,x\n,y\n", "a: int, b: string", defaults, 1).shown(),
        r#"+1,"none" +7,"none""#
    );
}

#[test]
fn a_carriage_return_ends_lines_only_where_no_line_feed_does() {
    assert_eq!(file("plaintext", "a\rb\r", "", "", 1).shown(), r#"+"a" +"b""#);
    assert_eq!(file("plaintext", "a\rb\nc", "", "", 1).shown(), r#"+"a\rb" +"c""#);
    assert_eq!(file("jsonlines", "{\"a\":1}\r{\"a\":2}", "a: int", "", 1).shown(), "+1 +2");
}

#[test]
fn a_json_array_is_told_from_json_lines() {
    for text in ["[\n{\"a\": 1},\n]", "[{\"a\": 1}]"] {
        let mut run = file("jsonlines", text, "a: int", "", 1);
        run.shown();
        assert!(run.rejects[0].contains("one object on each line, not an array"), "{:?}", run.rejects);
    }
}

#[test]
fn plain_text_keeps_empty_lines() {
    assert_eq!(file("plaintext", "a, \"b\r\n\nc", "", "", 1).shown(), r#"+"a, \"b" +"" +"c""#);
}

#[test]
fn the_header_is_the_line_with_most_of_the_names() {
    let titled = "Name,ACME Ltd\nPeriod,March\n\nname,amount\na,10\n";
    let defaults = r#""defaults": {"amount": 0}"#;
    assert_eq!(file("csv", titled, "name: string, amount: int", defaults, 1).shown(), r#"+"a",10"#);
    let summed = "a,b\n1,2\n\na,c,b\n3,4,5\n";
    assert_eq!(file("csv", summed, "a: int, b: int, c: int", "", 1).shown(), "+3,5,4");
}

#[test]
fn a_stray_quote_is_refused_in_a_column_that_is_not_read() {
    let mut run =
        file("csv", "a,note,b\n1,\"urgent,1\n2,ok,2\n3,\"x\",4\n5,\"y\nz\",8\n", "a: int, b: int", "", 1);
    assert_eq!(run.shown(), "+5,8");
    assert!(run.rejects[0].starts_with("f, line 2: text follows the closing quote"), "{:?}", run.rejects);
}

#[test]
fn a_point_before_three_digits_is_ambiguous_beside_a_decimal_comma() {
    let mut run =
        file("csv", "a\tb\n1.234\t1.234\n1.234,50\t1,234.5\n2,5\t1,234,567\n", "a: float, b: float", "", 1);
    assert_eq!(run.shown(), "+1234.5,1234.5 +2.5,1234567");
    assert!(
        matches!(&run.rejects[..], [only] if only.contains(r#"line 2, column "a": "1.234" is ambiguous"#))
    );
}

#[test]
fn a_refusal_names_its_cause() {
    for (kind, text, options, cause) in [
        ("csv", &b"a\n1\n"[..], r#""skipRows": 5"#, "no header follows the 5 lines"),
        ("csv", "a;b\n5,00 €;1\n".as_bytes(), "", "has a unit"),
        ("csv", b"gr\xf6\xdfe\n1\n", "", "not UTF-8"),
        ("csv", b"PK\x03\x04\x14\x00\n\x08\n", "", "not text"),
        ("jsonlines", b"{\n  \"a\": 1\n}\n", "", "not one across several"),
        ("jsonlines", b"{\"a\": NaN}\n", "", "only as strings"),
        ("jsonlines", b"{\"a\": -Infinity}\n", "", "only as strings"),
    ] {
        let mut run = file(kind, text, "a: float", options, 1);
        assert_eq!(run.shown(), "");
        assert!(run.rejects[0].contains(cause), "{:?}", run.rejects);
    }
}
